"""Turn readers' batches into a segment's `rows` and `descriptions`."""

from collections.abc import Sequence

import polars as pl

from rooflake.read.batch import KEPT, Batch, reject
from rooflake.read.reader import Reader
from rooflake.schema.recorded import DESCRIPTIONS, ROWS, RULES
from rooflake.tensors import tidy

_KEY = ("source_id", "description_id")
_TIME = pl.col("duration_us")


def assemble(
    batches: Sequence[tuple[int, Batch]], reader: Reader
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows and the descriptions of `batches`, each paired with its source's id."""
    read = _stacked([(source_id, batch.rows) for source_id, batch in batches])
    counters = read.select(pl.col(r"^(number|text)_\d+$"))
    rows = ROWS.conform(read.drop(counters.columns)).hstack(counters)
    negative = pl.format("the duration is negative: {} us", _TIME)
    rows = reject(rows, _TIME < 0, "out_of_range", negative)

    described = _stacked([(source_id, batch.descriptions) for source_id, batch in batches])
    descriptions = tidy(DESCRIPTIONS.conform(reader.finish_descriptions(described)))
    descriptions = descriptions.with_columns(op=pl.coalesce("op", "op_type"))
    for (rule,), faults in descriptions[*_KEY, "rule", "fault"].drop_nulls().group_by("rule"):
        rows = rows.join(faults.drop("rule"), on=_KEY, how="left", maintain_order="left")
        rows = reject(rows, pl.col("fault").is_not_null(), rule, pl.col("fault")).drop("fault")
    rows = rows.with_columns(
        pl.col("counted").fill_null(True),
        description_id=pl.when(KEPT).then("description_id"),
        reason=pl.col("rule").replace_strict(RULES),
    )

    tally = _tally(rows)
    descriptions = descriptions.drop("rule", "fault", *set(tally.columns) - set(_KEY))
    return rows, DESCRIPTIONS.conform(descriptions.join(tally, on=_KEY, maintain_order="left"))


def _stacked(frames: list[tuple[int, pl.DataFrame]]) -> pl.DataFrame:
    ids = (pl.Series("source_id", [key]).new_from_index(0, frame.height) for key, frame in frames)
    parts = [frame for _, frame in frames]
    stacked = pl.concat(parts, how="diagonal_relaxed", rechunk=len(parts) > 20)
    return stacked.with_columns(pl.concat(ids))


def _tally(rows: pl.DataFrame) -> pl.DataFrame:
    """Return each description's count of rows and calls, and the statistics of their times."""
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
