"""What a reader yields: rows, and the distinct descriptions of ops that they point to."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from rooflake.schema.recorded import RULES

KEPT = pl.col("rule").is_null()
END_NS = (
    pl.col("start_ns") + (pl.col("duration_us") * 1000).round().cast(pl.Int64, strict=False)
).alias("end_ns")


@dataclass(frozen=True)
class Batch:
    """Some of a file's rows. A reader leaves out the columns that its format lacks."""

    rows: pl.DataFrame
    """Columns of `schema.recorded.ROWS`, and the vendor's as `number_<i>` and `text_<i>`."""
    descriptions: pl.DataFrame
    """Columns of `schema.recorded.DESCRIPTIONS`, once `finish_descriptions` has run."""
    architecture: str | None = None
    """The chip architecture that the file states, spelt as device profiles spell it."""
    number_names: Sequence[str] = ()
    """The vendor's names for `number_0`, `number_1`, ... A later batch may add to them."""
    text_names: Sequence[str] = ()


def reject(rows: pl.DataFrame, where: pl.Expr, rule: str, detail: pl.Expr | str) -> pl.DataFrame:
    """Give the rows that match a `rule` and a `detail` in words. A row keeps its first rule."""
    if rule not in RULES:
        raise KeyError(f"the rule '{rule}' is not declared in schema/recorded.py")
    matches = rows.select(where & KEPT).to_series()
    if not matches.any():
        return rows
    why = pl.lit(detail) if isinstance(detail, str) else detail
    return rows.with_columns(
        rule=pl.when(matches).then(pl.lit(rule)).otherwise("rule"),
        detail=pl.when(matches).then(why).otherwise("detail"),
    )


def split_descriptions(rows: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Move the columns `by` into a frame of their distinct values, which `description_id` joins.

    The id is the line of the first row that has those values. Rejected rows get none.
    """
    filled = [name for name in (*by, "rule") if rows[name].count()]
    first_line = pl.col("line").first().over(filled or "rule")
    rows = rows.with_columns(description_id=pl.when(KEPT).then(first_line))
    distinct = rows["description_id", *by].filter(rows["description_id"] == rows["line"])
    return rows.drop(by), distinct


def unmeasured_if_zero(rows: pl.DataFrame) -> pl.DataFrame:
    """Make a duration of 0 NULL, as benchmark tables write 0 for a shape that nobody has timed."""
    return rows.with_columns(duration_us=pl.when(pl.col("duration_us") != 0).then("duration_us"))
