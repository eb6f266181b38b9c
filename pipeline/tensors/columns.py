"""Arithmetic on whole columns. Unlike expressions, a column that is used twice is computed once."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import polars as pl

Value = pl.Series | float | str | None
"""A column, or one value for every row."""


def where(condition: pl.Series, then: Value, otherwise: Value = None) -> pl.Series:
    """Return `then` where the condition holds, and `otherwise` where it is false or NULL."""
    return pl.select(pl.when(condition).then(pl.lit(then)).otherwise(pl.lit(otherwise))).to_series()


def coalesce(*choices: Value) -> pl.Series:
    """Return the first choice that is not NULL."""
    return pl.select(pl.coalesce(map(pl.lit, choices))).to_series()


def minimum(column: pl.Series, *others: pl.Series | float) -> pl.Series:
    """Return the smallest value. A NULL in `others` is no limit; one in `column` stays."""
    return reduce(lambda a, b: where(a > b, b, a), others, column)


def maximum(column: pl.Series, *others: pl.Series | float) -> pl.Series:
    """Return the largest value. A NULL in `others` is no limit; one in `column` stays."""
    return reduce(lambda a, b: where(a < b, b, a), others, column)


def holds(condition: pl.Series) -> pl.Series:
    """Return the condition with NULL taken as false, so that it can be negated."""
    return condition.fill_null(value=False)


def per_name(
    names: pl.Series, meaning: Callable[[str], Any], dtype: type[pl.DataType]
) -> pl.Series:
    """Return each name's meaning, calling `meaning` once for each distinct name."""
    distinct = names.drop_nulls().unique()
    meanings = pl.Series([meaning(name) for name in distinct], dtype=dtype)
    return names.replace_strict(distinct, meanings, default=None, return_dtype=dtype)


def starts(counts: pl.Series) -> pl.Series:
    """Return where each run begins, when runs of these lengths lie end to end."""
    return counts.cum_sum() - counts


def run_totals(values: pl.Series, counts: pl.Series) -> pl.Series:
    """Return the sum of each run of `counts` values. It is exact only for integers."""
    running = pl.concat([pl.Series([0], dtype=values.dtype), values.cum_sum()]).rechunk()
    ends = counts.cum_sum()
    return running.gather(ends) - running.gather(ends - counts)
