"""HCCL's collectives: their names, their sizes, and the rows that list one a second time."""

from collections.abc import Iterator

import polars as pl

from rooflake.read.batch import END_NS, KEPT, reject

_COLLECTIVES = {
    "allreduce": "all_reduce",
    "allgather": "all_gather",
    "reducescatter": "reduce_scatter",
    "alltoall": "all_to_all",
    "broadcast": "broadcast",
    **dict.fromkeys(("batchsendrecv", "send", "receive", "recv"), "send_recv"),
}
_NAME = pl.col("op_name")
# HCCL on vector cores lists a collective again, with the same start and duration. On AI CPUs,
# the kernel that launches it runs for as long as it does.
_IS_COPY = _NAME.str.starts_with("AivKernel")
_IS_LAUNCHER = _NAME.str.starts_with("HcclLaunchAicpuKernel")


def collective_of(name: pl.Expr) -> pl.Expr:
    """Return the collective that a name such as `hcom_allReduce__170_1_1` stands for, or NULL."""
    pattern = rf"^(?:hcom_?|hccl_?)({'|'.join(_COLLECTIVES)})"
    return name.str.to_lowercase().str.extract(pattern).replace(_COLLECTIVES)


def message_bytes(collective: pl.Expr, ranks: pl.Expr, link_bytes: pl.Expr) -> pl.Expr:
    """Work each rank's input back from the bytes that the collective moved over the links."""
    in_a_group = (
        pl.when(collective == "all_reduce")
        .then(link_bytes * ranks / (2 * (ranks - 1)))
        .when(collective == "all_gather")
        .then(link_bytes / (ranks - 1))
        .otherwise(link_bytes * ranks / (ranks - 1))
    )
    size = pl.when(collective.is_in(["send_recv", "broadcast"])).then(link_bytes)
    return size.when(ranks > 1).then(in_a_group).round().cast(pl.Int64, strict=False)


def with_repeats_rejected(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Add `is_collective`, and reject rows that list a collective again, even in the next block."""
    is_collective = _NAME.str.starts_with("hcom") | _NAME.str.starts_with("Hcom")
    blocks = (
        rows.with_columns(_NAME.str.strip_chars()).with_columns(is_collective=is_collective)
        for rows in blocks
    )
    before, rows = None, next(blocks, None)
    while rows is not None:
        after = next(blocks, None)
        yield _reject_repeats(rows, [block for block in (before, rows, after) if block is not None])
        before, rows = rows, after


def _reject_repeats(rows: pl.DataFrame, nearby: list[pl.DataFrame]) -> pl.DataFrame:
    suspects = rows["line", "op_name", "start_ns", "duration_us"].filter(_IS_COPY | _IS_LAUNCHER)
    if suspects.is_empty():
        return rows
    suspects = suspects.with_columns(END_NS)
    collectives = pl.concat(
        block.filter("is_collective", KEPT).select(
            "duration_us", original="line", began="start_ns", ended=END_NS
        )
        for block in nearby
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
    repeats = pl.concat(found["line", "original"] for found in (timed, beside, launchers))
    rows = rows.join(repeats.group_by("line").min(), on="line", how="left", maintain_order="left")
    detail = pl.format("the collective on line {} is listed again", "original")
    rows = reject(rows, pl.col("original").is_not_null(), "repeated_collective", detail)
    return rows.drop("original")
