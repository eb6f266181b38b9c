"""Arithmetic on whole columns. Unlike expressions, a column that is used twice is computed once."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import polars as pl

Value = pl.Series | float | str | None
"""A column, or one value for every row."""


def where(condition: pl.Series, then: Value, otherwise: Value = None) -> pl.Series:
    """`then` where the condition holds; `otherwise` where it is false or NULL."""
    return pl.select(pl.when(condition).then(pl.lit(then)).otherwise(pl.lit(otherwise))).to_series()


def first(*choices: Value) -> pl.Series:
    """The first choice that is not NULL."""
    return pl.select(pl.coalesce(pl.lit(it) for it in choices)).to_series()


def least(column: pl.Series, *others: pl.Series | float) -> pl.Series:
    """The smallest value. A NULL in `others` is no limit; one in `column` stays."""
    return reduce(lambda a, b: where(a > b, b, a), others, column)


def most(column: pl.Series, *others: pl.Series | float) -> pl.Series:
    """The largest value. A NULL in `others` is no limit; one in `column` stays."""
    return reduce(lambda a, b: where(a < b, b, a), others, column)


def holds(condition: pl.Series) -> pl.Series:
    """The condition, with NULL taken as false, so that it can be negated."""
    return condition.fill_null(value=False)


def per_name(
    names: pl.Series, meaning: Callable[[str], Any], dtype: type[pl.DataType]
) -> pl.Series:
    """Look each distinct name up once."""
    distinct = names.drop_nulls().unique()
    meanings = pl.Series([meaning(it) for it in distinct], dtype=dtype)
    return names.replace_strict(distinct, meanings, default=None, return_dtype=dtype)


def starts(counts: pl.Series) -> pl.Series:
    """Where each run begins, when runs of these lengths lie end to end."""
    return counts.cum_sum() - counts


def run_totals(values: pl.Series, counts: pl.Series) -> pl.Series:
    """The sum of each such run. Exact only for integers."""
    running = pl.concat([pl.Series([0], dtype=values.dtype), values.cum_sum()]).rechunk()
    ends = counts.cum_sum()
    return running.gather(ends) - running.gather(ends - counts)
