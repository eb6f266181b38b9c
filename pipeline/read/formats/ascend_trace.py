"""Ascend traces: torch_npu's `kernel_details.csv`, and msprof's `op_summary.csv`."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from rooflake.pairs import pairs
from rooflake.read.batch import Batch, split_descriptions
from rooflake.read.cells import Field, recorded
from rooflake.read.format import Capture, Format
from rooflake.read.formats import hccl
from rooflake.read.formats.ascend_sidecars import Sidecars
from rooflake.read.formats.ascend_tensors import TENSOR_FIELDS, clean_tensors
from rooflake.read.formats.ascend_twins import with_twins_rejected
from rooflake.read.header import Names
from rooflake.read.names import profiler_folders
from rooflake.read.sheet import Sheet

_START = ["Start Time(us)", "Task Start Time(us)", "Task Start Time"]
_DURATION = ["Duration(us)", "Task Duration(us)"]
FIELDS = {
    "op_name": Field("text", ["Name", "Op Name"], required=True),
    "op_type": Field("text", ["Type", "OP Type"]),
    "step": Field("integer", ["Step Id"]),
    "rank": Field("integer", ["Device_id"]),
    "stream": Field("integer", ["Stream ID"]),
    "start_ns": Field("nanoseconds", _START),
    "duration_us": Field("number", _DURATION, filled=True),
    **TENSOR_FIELDS,
}
COUNTERS = r"\((us|%|[gk]b(/s)?)\)$|ratio$|rate$|cycles$|fops$|^(mix)?block(dim|num)$|^memorybound$"

_DESCRIBED_BY = ["op_type", "kernel", "ranks", "link_bytes", *TENSOR_FIELDS]
_NAME, _TYPE = pl.col("op_name"), pl.col("op_type")


def read(sheet: Sheet) -> Iterator[Batch]:
    sidecars = Sidecars.of(sheet.path)
    transfers, rank = sidecars.transfers(), sidecars.rank()
    for rows in with_twins_rejected(sheet.blocks(FIELDS, counters=COUNTERS)):
        if rank is not None:
            rows = rows.with_columns(rank=pl.lit(rank, pl.Int64))
        rows = _with_transfers(rows, transfers).with_columns(
            # A name tells ops apart only where there are no shapes to do it.
            kernel=pl.when(pl.col("input_shapes").fill_null("N/A") == "N/A").then(_NAME),
            call_id=pl.when("is_collective").then(_NAME),
        )
        yield Batch(*split_descriptions(rows, _DESCRIBED_BY))


def _with_transfers(rows: pl.DataFrame, transfers: pl.DataFrame) -> pl.DataFrame:
    """Attach each collective's entry. Where a name recurs, that is the one nearest in time."""
    facts = ["ranks", "link_bytes", "link_us"]
    if transfers.is_empty():
        return rows.with_columns(
            ranks=pl.lit(None, pl.String),
            link_bytes=pl.lit(None, pl.Int64),
            link_us=pl.lit(None, pl.Float64),
        )
    matched = (
        rows["line", "op_name", "start_ns"]
        .filter(rows["is_collective"])
        .with_columns(start_us=(pl.col("start_ns") / 1000).fill_null(0))
        .sort("start_us")
        .join_asof(
            transfers.with_columns(pl.col("start_us").fill_null(0)).sort("start_us"),
            on="start_us",
            by="op_name",
            strategy="nearest",
            check_sortedness=False,
        )
        .with_columns(pl.col("ranks").cast(pl.List(pl.String)).list.join(","))
    )
    found = rows[["line"]].join(matched["line", *facts], "line", "left", maintain_order="left")
    return rows.hstack(found[facts])


def describe(descriptions: pl.DataFrame) -> pl.DataFrame:
    return clean_tensors(descriptions).with_columns(**_names()).with_columns(**_meanings())


def _names() -> dict[str, pl.Expr]:
    kernel = pl.col("kernel")
    return {
        "op_type": recorded(_TYPE),
        "collective": pl.coalesce(hccl.collective_of(kernel), hccl.collective_of(_TYPE)),
        "group": pl.col("ranks").str.count_matches(",").cast(pl.Int64) + 1,
        "kernel": _without_counters(kernel),
    }


def _meanings() -> dict[str, pl.Expr]:
    collective, size, traffic = pl.col("collective"), pl.col("group"), pl.col("link_bytes")
    is_pair = collective == "send_recv"
    # Link traffic is what the algorithm moved; work back to each rank's input.
    message = (
        pl.when(collective.is_in(["send_recv", "broadcast"]))
        .then(traffic)
        .when(size > 1)
        .then(
            pl.when(collective == "all_reduce")
            .then(traffic * size / (2 * (size - 1)))
            .when(collective == "all_gather")
            .then(traffic / (size - 1))
            .otherwise(traffic * size / (size - 1))
        )
    )
    kernel = pl.col("kernel")
    has_tensors = pl.col("input_shapes").is_not_null() | pl.col("output_shapes").is_not_null()
    is_named_only = ~has_tensors & collective.is_null() & (kernel != _TYPE)
    return {
        "op": pl.coalesce(collective, _TYPE, kernel),
        "attributes": pairs({"kernel": pl.when(is_named_only).then(kernel)}),
        "group_size": pl.when(is_pair & size.is_not_null()).then(2).otherwise(size),
        "message_bytes": message.round().cast(pl.Int64, strict=False),
        "placement": pairs({"ranks": pl.col("ranks")}),
        "assumption": pl.when(size > 2, message.is_not_null()).then(
            pl.when(is_pair)
            .then(pl.lit("the peer is not recorded, so the group's slowest link is used"))
            .otherwise(pl.lit("message size is worked back from link traffic"))
        ),
    }


def _without_counters(name: pl.Expr) -> pl.Expr:
    """`trans_Cast_10` and `Conv2D4` lose their counters; `MatMulV2` keeps its version."""
    return name.str.replace_all(r"(_+|-op)\d+\b|(_+\d+)+(_)", "${3}").str.replace_all(
        r"(V\d|[a-zA-Z])\d*($|_|/)", "${1}${2}"
    )


def inspect(sheet: Sheet) -> Capture:
    sidecars = Sidecars.of(sheet.path)
    rank, device = sidecars.rank(), sheet.first_cell("Device_id") or ""
    # msprof writes one folder for each device, and records no rank.
    if rank is None and profiler_folders(sheet.path) and device.isdecimal():
        rank = int(device)
    start = re.match(r"\d{16}(?!\d)", sheet.first_cell(*_START) or "")
    if not start:
        return Capture(rank, version=sidecars.version())
    day = datetime.datetime.fromtimestamp(int(start[0]) / 1e6, datetime.UTC).date()
    return Capture(rank, int(start[0]) * 1000, sidecars.version(), day)


def _is_trace(names: Names) -> bool:
    """Its start times or op names tell a trace from a per-op table."""
    has_ops = names.has_any("Accelerator Core", "Task Type", "Input Shapes")
    named = names.has("Name", "Type") or names.has("Op Name", "OP Type")
    return (has_ops and names.has_any(*_START)) or (named and names.has_any(*_DURATION))


KERNEL_DETAILS = Format(
    name="ascend_kernel_details",
    kind="trace",
    vendor="HUAWEI",
    claims=_is_trace,
    read=read,
    describe=describe,
    inspect=inspect,
    sidecars=lambda path: Sidecars.of(path).files,
    file_name="kernel_details",
)
OP_SUMMARY = replace(
    KERNEL_DETAILS,
    name="ascend_op_summary",
    claims=lambda names: _is_trace(names) and names.has_any("Op Name", "OP Type"),
    file_name="op_summary",
    repeats=KERNEL_DETAILS.name,
)
