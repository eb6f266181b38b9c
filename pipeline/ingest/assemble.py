"""Turn readers' batches into a segment's `rows` and `descriptions`."""

from collections.abc import Sequence

import polars as pl

from rooflake.read.batch import Batch, reject
from rooflake.read.format import Format
from rooflake.schema.observations import DESCRIPTIONS, ROWS
from rooflake.tensors import tidy

_KEY = ("source_id", "description_id")
_TIME = pl.col("duration_us")


def assemble(
    batches: Sequence[tuple[int, Batch]], format: Format
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each batch comes with the id of its source."""
    read = _stacked([(source_id, it.rows) for source_id, it in batches])
    counters = read.select(pl.col(r"^(number|text)_\d+$"))
    rows = ROWS.conform(read).hstack(counters).with_columns(pl.col("counted").fill_null(True))
    rows = reject(rows, _TIME < 0, pl.format("the duration is negative: {} us", _TIME))

    described = _stacked([(source_id, it.descriptions) for source_id, it in batches])
    descriptions = tidy(DESCRIPTIONS.conform(format.describe(described)))
    faults = descriptions[*_KEY, "fault"].drop_nulls("fault")
    if not faults.is_empty():
        rows = rows.join(faults, on=_KEY, how="left", maintain_order="left")
        rows = reject(rows, pl.col("fault").is_not_null(), pl.col("fault")).drop("fault")
    rows = rows.with_columns(
        description_id=pl.when(pl.col("reason").is_null()).then("description_id")
    )

    tally = _tally(rows)
    descriptions = descriptions.drop(set(tally.columns) - set(_KEY))
    return rows, DESCRIPTIONS.conform(descriptions.join(tally, on=_KEY, maintain_order="left"))


def _stacked(frames: list[tuple[int, pl.DataFrame]]) -> pl.DataFrame:
    ids = pl.concat(
        pl.Series("source_id", [key]).new_from_index(0, it.height) for key, it in frames
    )
    return pl.concat(
        [it for _, it in frames], how="diagonal_relaxed", rechunk=len(frames) > 20
    ).with_columns(ids)


def _tally(rows: pl.DataFrame) -> pl.DataFrame:
    calls = pl.col("measured_calls")
    return (
        rows.lazy()
        .drop_nulls("description_id")
        .with_columns(duration_us=pl.when("counted").then(_TIME))
        .group_by(_KEY)
        .agg(
            rows=pl.len(),
            calls=pl.col("counted").sum(),
            measured_calls=_TIME.count(),
            time_us=_TIME.sum(),
            squares_us2=_TIME.var(ddof=0),
            min_us=_TIME.min(),
            max_us=_TIME.max(),
        )
        .with_columns(
            time_us=pl.when(calls > 0).then("time_us"), squares_us2=pl.col("squares_us2") * calls
        )
        .collect()
    )
