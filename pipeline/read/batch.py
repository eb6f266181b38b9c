"""What a reader hands on: rows, and the distinct descriptions that they point to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

Reason = Literal["malformed", "duplicate", "not_an_op"]

END_NS = (
    pl.col("start_ns") + (pl.col("duration_us") * 1000).round().cast(pl.Int64, strict=False)
).alias("end_ns")


@dataclass(frozen=True)
class Batch:
    """Columns are those of `schema.observations`; a reader leaves out what its format lacks."""

    rows: pl.DataFrame
    descriptions: pl.DataFrame
    architecture: str | None = None
    """The chip architecture that the file states, spelt as device profiles spell it."""


def reject(
    rows: pl.DataFrame, where: pl.Expr, detail: pl.Expr | str, reason: Reason = "malformed"
) -> pl.DataFrame:
    """Mark the rows that match. A row keeps the first reason it was given."""
    hit = rows.select(where & pl.col("reason").is_null()).to_series()
    if not hit.any():
        return rows
    why = pl.lit(detail) if isinstance(detail, str) else detail
    return rows.with_columns(
        reason=pl.when(hit).then(pl.lit(reason)).otherwise("reason"),
        detail=pl.when(hit).then(why).otherwise("detail"),
    )


def split_descriptions(rows: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Move the columns `by` into a frame of their distinct values, which `description_id` joins.

    The id is the line of the first row that has those values. Rejected rows get none.
    """
    filled = [it for it in (*by, "reason") if rows[it].null_count() < rows.height]
    first_line = pl.col("line").first().over(filled or "reason")
    rows = rows.with_columns(description_id=pl.when(pl.col("reason").is_null()).then(first_line))
    distinct = rows["description_id", *by].filter(rows["description_id"] == rows["line"])
    return rows.drop(by), distinct


def unmeasured_if_zero(rows: pl.DataFrame) -> pl.DataFrame:
    """Benchmark tables write 0, or nothing, for a shape that nobody has timed."""
    return rows.with_columns(duration_us=pl.when(pl.col("duration_us") != 0).then("duration_us"))
