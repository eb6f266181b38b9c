"""Ascend traces list some collectives twice. The second listing is rejected as a duplicate."""

from collections.abc import Iterator

import polars as pl

from rooflake.read.batch import END_NS, reject

_NAME = pl.col("op_name")
# HCCL on vector cores lists a collective again, with the same start and duration. On AI CPUs,
# the kernel that launches it runs for as long as it does.
_IS_COPY = _NAME.str.starts_with("AivKernel")
_IS_LAUNCHER = _NAME.str.starts_with("HcclLaunchAicpuKernel")


def with_twins_rejected(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Also adds `is_collective`. A row's twin may be in the block before or after its own."""
    is_collective = _NAME.str.starts_with("hcom") | _NAME.str.starts_with("Hcom")
    blocks = (
        rows.with_columns(_NAME.str.strip_chars()).with_columns(is_collective=is_collective)
        for rows in blocks
    )
    before, rows = None, next(blocks, None)
    while rows is not None:
        after = next(blocks, None)
        yield _reject_twins(rows, [it for it in (before, rows, after) if it is not None])
        before, rows = rows, after


def _reject_twins(rows: pl.DataFrame, nearby: list[pl.DataFrame]) -> pl.DataFrame:
    suspects = rows["line", "op_name", "start_ns", "duration_us"].filter(_IS_COPY | _IS_LAUNCHER)
    if suspects.is_empty():
        return rows
    suspects = suspects.with_columns(END_NS)
    collectives = pl.concat(
        it.filter("is_collective", pl.col("reason").is_null()).select(
            "duration_us", original="line", began="start_ns", ended=END_NS
        )
        for it in nearby
    )
    copies = suspects.filter(_IS_COPY)
    timed = copies.join(collectives, left_on=["start_ns", "end_ns"], right_on=["began", "ended"])
    # Without start times, the copy is the line before or after that took as long.
    beside = (
        copies.filter(pl.col("start_ns").is_null())
        .with_columns(original=pl.concat_list(pl.col("line") - 1, pl.col("line") + 1))
        .explode("original")
        .join(collectives, ["original", "duration_us"])
    )
    launchers = (
        suspects.filter(_IS_LAUNCHER)
        .drop_nulls()
        .sort("end_ns")
        .join_asof(
            collectives.drop_nulls().sort("began"),
            left_on="end_ns",
            right_on="began",
            allow_exact_matches=False,
        )
        .filter(pl.col("ended") > pl.col("start_ns"))
    )
    twins = (
        pl.concat(it["line", "original"] for it in (timed, beside, launchers))
        .group_by("line")
        .min()
    )
    rows = rows.join(twins, on="line", how="left", maintain_order="left")
    detail = pl.format("the collective on line {} is listed again", "original")
    return reject(rows, pl.col("original").is_not_null(), detail, "duplicate").drop("original")
