"""Facts that take all of a source's rows: its ranks and steps, and how long the device was busy."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import polars as pl

from rooflake.lake.store import Store
from rooflake.read.batch import END_NS

_ROWS_SORTED_AT_ONCE = 1_000_000
_LANE = ("source_id", "rank")
_START, _TIME = pl.col("start_ns"), pl.col("duration_us")
_IS_OP = pl.col("reason").is_null()


def lanes_of(rows: pl.DataFrame) -> pl.DataFrame:
    """Totals for each source and rank in one segment."""
    return (
        rows.lazy()
        .select(
            *_LANE,
            refused=~_IS_OP,
            **{
                name: pl.when(_IS_OP).then(it)
                for name, it in {
                    "step": pl.col("step"),
                    "start": _START,
                    "end": END_NS,
                    "us": _TIME,
                }.items()
            },
        )
        .group_by(_LANE)
        .agg(
            pl.col("refused").sum(),
            pl.col("step").unique(),
            pl.col("start").min(),
            pl.col("end").max(),
            pl.col("us").sum(),
            ops=(~pl.col("refused")).sum(),
            timed=pl.col("us").count(),
            placed=pl.col("end").count(),
        )
        .collect()
    )


def timelines(store: Store, lanes: Sequence[tuple[str, pl.DataFrame]]) -> dict[int, dict[str, Any]]:
    """From each file of rows and its `lanes_of`, the values of each source's ledger record."""
    if not lanes:
        return {}
    whole = (
        pl.concat(it for _, it in lanes)
        .group_by(_LANE)
        .agg(
            pl.col("refused", "us", "ops", "timed", "placed").sum(),
            pl.col("step").explode(),
            pl.col("start").min(),
            pl.col("end").max(),
        )
    )
    timed, placed = pl.col("timed").sum(), pl.col("placed").sum()
    all_placed = (placed == timed) & (timed > 0)
    facts = (
        whole.join(_busy(store, lanes, whole), on=_LANE, how="left", nulls_equal=True)
        .sort(_LANE)
        .group_by("source_id")
        .agg(
            rows_refused=pl.col("refused").sum(),
            rank_ids=pl.col("rank").filter(pl.col("ops") > 0).drop_nulls(),
            step_ids=pl.col("step").explode().drop_nulls().unique().sort(),
            kernel_us=pl.when(timed > 0).then(pl.col("us").sum()),
            busy_us=pl.when(all_placed).then(pl.col("busy_ns").sum() / 1000),
            span_us=pl.when(all_placed).then((pl.col("end") - pl.col("start")).sum() / 1000),
        )
    )
    return facts.rows_by_key("source_id", named=True, unique=True)


def _busy(
    store: Store, lanes: Sequence[tuple[str, pl.DataFrame]], whole: pl.DataFrame
) -> pl.DataFrame:
    """The length of the union of each rank's intervals, one window of time at a time."""
    first, last, count = whole.select(pl.min("start"), pl.max("end"), pl.sum("placed")).row(0)
    windows = count // (_ROWS_SORTED_AT_ONCE + 1) + 1
    edges = [first + (last - first) * at // windows for at in range(windows + 1)] if count else []
    # Sort starts and ends apart: the nth end adds what follows the nth start and the end before.
    starts, ends = _START.sort(), pl.col("end_ns").sort()
    covered = (ends - pl.max_horizontal(starts, ends.shift())).sum()
    parts = [whole.clear().select(*_LANE, busy_ns="end")]
    for low, high in pairwise(edges):
        overlaps = (pl.col("start") <= high) & (pl.col("end") >= low)
        if files := [name for name, it in lanes if it.select(overlaps.any()).item()]:
            parts.append(
                store.scan(*files)
                .filter(_IS_OP, _START.lt(high), END_NS.gt(low))
                .select(*_LANE, _START.clip(low, high), END_NS.clip(low, high))
                .group_by(_LANE)
                .agg(busy_ns=covered)
                .collect(engine="in-memory")
            )
    return pl.concat(parts).group_by(_LANE).sum()
