"""Totals over all of a source's rows: its ranks and steps, and how long the device was busy."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import polars as pl

from rooflake.lake.store import Store
from rooflake.read.batch import END_NS, KEPT

_ROWS_SORTED_AT_ONCE = 1_000_000
_RANK = ("source_id", "rank")
_START, _TIME = pl.col("start_ns"), pl.col("duration_us")


def rank_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the totals of each source and rank in one segment's rows."""
    values = {"step": pl.col("step"), "start": _START, "end": END_NS, "us": _TIME}
    of_ops = {name: pl.when(KEPT).then(value) for name, value in values.items()}
    return (
        rows.lazy()
        .select(*_RANK, refused=~KEPT, **of_ops)
        .group_by(_RANK)
        .agg(
            pl.col("refused", "us").sum(),
            pl.col("step").unique(),
            pl.col("start").min(),
            pl.col("end").max(),
            ops=(~pl.col("refused")).sum(),
            durations=pl.col("us").count(),
            intervals=pl.col("end").count(),
        )
        .collect()
    )


def source_totals(store: Store, by_file: Mapping[str, pl.DataFrame]) -> dict[int, dict[str, Any]]:
    """Return fields of each `Source` by its id, from the `rank_totals` of each file of rows."""
    if not by_file:
        return {}
    per_file = pl.concat(by_file.values())
    ranks = per_file.group_by(_RANK).agg(
        pl.col("refused", "us", "ops", "durations", "intervals").sum(),
        pl.col("step").explode(),
        pl.col("start").min(),
        pl.col("end").max(),
    )
    durations = pl.col("durations").sum()
    has_timeline = (pl.col("intervals").sum() == durations) & (durations > 0)
    totals = (
        ranks.join(_busy_ns(store, by_file, ranks), on=_RANK, how="left", nulls_equal=True)
        .sort(_RANK)
        .group_by("source_id")
        .agg(
            rows_refused=pl.col("refused").sum(),
            rank_ids=pl.col("rank").filter(pl.col("ops") > 0).drop_nulls(),
            step_ids=pl.col("step").explode().drop_nulls().unique().sort(),
            kernel_us=pl.when(durations > 0).then(pl.col("us").sum()),
            busy_us=pl.when(has_timeline).then(pl.col("busy_ns").sum() / 1000),
            span_us=pl.when(has_timeline).then((pl.col("end") - pl.col("start")).sum() / 1000),
        )
    )
    return totals.rows_by_key("source_id", named=True, unique=True)


def _busy_ns(
    store: Store, by_file: Mapping[str, pl.DataFrame], ranks: pl.DataFrame
) -> pl.DataFrame:
    """Return the length of the union of each rank's intervals."""
    first, last, count = ranks.select(pl.min("start"), pl.max("end"), pl.sum("intervals")).row(0)
    windows = count // (_ROWS_SORTED_AT_ONCE + 1) + 1  # One at a time, so that memory stays flat.
    edges = [first + (last - first) * nth // windows for nth in range(windows + 1)] if count else []
    # Sort starts and ends apart: the nth end adds what follows the nth start and the end before.
    starts, ends = _START.sort(), pl.col("end_ns").sort()
    covered = (ends - pl.max_horizontal(starts, ends.shift())).sum()
    parts = [ranks.clear().select(*_RANK, busy_ns="end")]
    for low, high in pairwise(edges):
        overlaps = ((pl.col("start") <= high) & (pl.col("end") >= low)).any()
        if files := [name for name, totals in by_file.items() if totals.select(overlaps).item()]:
            parts.append(
                store.scan(*files)
                .filter(KEPT, _START.lt(high), END_NS.gt(low))
                .select(*_RANK, _START.clip(low, high), END_NS.clip(low, high))
                .group_by(_RANK)
                .agg(busy_ns=covered)
                .collect(engine="in-memory")
            )
    return pl.concat(parts).group_by(_RANK).sum()
