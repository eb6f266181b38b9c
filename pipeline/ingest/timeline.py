"""Facts about a source that take all of its rows: ranks, steps, and how long the device was busy."""

from itertools import pairwise
from typing import Any

import polars as pl

_ROWS_SORTED_AT_ONCE = 1_000_000
_LANE = ("source_id", "rank")
_START, _END = pl.col("start_ns"), pl.col("end_ns")


def timelines(rows: pl.LazyFrame) -> dict[int, dict[str, Any]]:
    """Return the values of each source's ledger record, by source id."""
    is_op = pl.col("reason").is_null()
    rows = rows.select(*_LANE, "step", "start_ns", "duration_us", is_op=is_op).with_columns(
        end_ns=_START + (pl.col("duration_us") * 1000).round().cast(pl.Int64, strict=False)
    )
    ops = rows.filter("is_op")
    refused, steps, lanes = pl.collect_all(
        [
            rows.group_by("source_id").agg(rows_refused=(~pl.col("is_op")).sum()),
            ops.select("source_id", "step").drop_nulls().unique(),
            ops.group_by(_LANE).agg(
                _START.min(),
                _END.max(),
                kernel_us=pl.col("duration_us").sum(),
                timed=pl.col("duration_us").count(),
                placed=_END.count(),
            ),
        ]
    )
    all_placed = (pl.col("placed") == pl.col("timed")).all() & (pl.col("timed").sum() > 0)
    totals = (
        lanes.join(_busy(ops.drop_nulls("end_ns"), lanes), on=_LANE, how="left", nulls_equal=True)
        .sort(_LANE)
        .group_by("source_id")
        .agg(
            rank_ids=pl.col("rank").drop_nulls(),
            kernel_us=pl.when(pl.col("timed").sum() > 0).then(pl.col("kernel_us").sum()),
            busy_us=pl.when(all_placed).then(pl.col("busy_ns").sum() / 1000),
            span_us=pl.when(all_placed).then((_END - _START).sum() / 1000),
        )
    )
    step_ids = steps.group_by("source_id").agg(step_ids=pl.col("step").sort())
    facts = (
        refused.join(totals, on="source_id", how="left")
        .join(step_ids, on="source_id", how="left")
        .with_columns(pl.col("rank_ids", "step_ids").fill_null([]))
    )
    return facts.rows_by_key("source_id", named=True, unique=True)


def _busy(ops: pl.LazyFrame, lanes: pl.DataFrame) -> pl.DataFrame:
    """The length of the union of each rank's intervals, one window of time at a time."""
    first, last, count = lanes.select(_START.min(), _END.max(), pl.col("placed").sum()).row(0)
    first, last, windows = first or 0, last or 0, count // (_ROWS_SORTED_AT_ONCE + 1) + 1
    edges = [first + (last - first) * index // windows for index in range(windows + 1)]
    covered_until = _END.cum_max().shift().over(_LANE)
    parts = [
        ops.filter(high > _START, low < _END)
        .select(*_LANE, _START.clip(low, high), _END.clip(low, high))
        .sort("start_ns")
        .with_columns(busy_ns=(_END - pl.max_horizontal(_START, covered_until)).clip(0))
        .group_by(_LANE)
        .agg(pl.col("busy_ns").sum())
        .collect()
        for low, high in pairwise(edges)
    ]
    return pl.concat(parts).group_by(_LANE).sum()
