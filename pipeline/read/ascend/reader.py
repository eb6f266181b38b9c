"""Ascend traces: torch_npu's `kernel_details.csv`, and msprof's `op_summary.csv`."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from rooflake.attributes import attribute_text
from rooflake.read.ascend import folders
from rooflake.read.ascend.collectives import collective_of, message_bytes, with_repeats_rejected
from rooflake.read.ascend.columns import TENSOR_FIELDS, clean_tensors, refuse_misspelt_tensors
from rooflake.read.ascend.op_table import ASCEND
from rooflake.read.ascend.sidecars import Sidecars
from rooflake.read.batch import Batch, split_descriptions
from rooflake.read.delimited.cells import Field, recorded
from rooflake.read.delimited.header import Names
from rooflake.read.delimited.reader import DelimitedReader
from rooflake.read.delimited.sheet import Sheet
from rooflake.read.reader import Capture
from rooflake.schema.recorded import GROUP_PLACEMENT

_START = ["Start Time(us)", "Task Start Time(us)", "Task Start Time"]
_DURATION = ["Duration(us)", "Task Duration(us)"]
FIELDS = {
    "op_name": Field("text", ["Name", "Op Name"], required=True),
    "op_type": Field("text", ["Type", "OP Type"]),
    "step": Field("integer", ["Step Id"]),
    "rank": Field("integer", ["Device_id"]),
    "stream": Field("integer", ["Stream ID"]),
    "start_ns": Field("nanoseconds", _START),
    "duration_us": Field("number", _DURATION, value_required=True),
    **TENSOR_FIELDS,
}
COUNTERS = r"\((us|%|[gk]b(/s)?)\)$|ratio$|rate$|cycles$|fops$|^(mix)?block(dim|num)$|^memorybound$"

_NAME, _TYPE, _KERNEL = pl.col("op_name"), pl.col("op_type"), pl.col("kernel")


class KernelDetailsReader(DelimitedReader):
    name = "ascend_kernel_details"
    kind = "trace"
    vendor = "HUAWEI"
    op_table = ASCEND
    file_name_pattern = "kernel_details"
    folder_name_pattern = folders.PROFILER_FOLDER.pattern
    profiler_folders = staticmethod(folders.profiler_folders)
    unsliced_path = staticmethod(folders.unsliced_path)
    name_has_export_time = staticmethod(folders.name_has_export_time)

    def is_header(self, names: Names) -> bool:
        # Start times or op names tell a trace from a per-op table.
        has_ops = names.has_any("Accelerator Core", "Task Type", "Input Shapes")
        named = names.has("Name", "Type") or names.has("Op Name", "OP Type")
        return (has_ops and names.has_any(*_START)) or (named and names.has_any(*_DURATION))

    def read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        refuse_misspelt_tensors(sheet)
        sidecars = Sidecars.of(sheet.file.path)
        transfers, rank = sidecars.transfers(), sidecars.rank()
        for rows in with_repeats_rejected(sheet.blocks(FIELDS, counters=COUNTERS)):
            if rank is not None:
                rows = rows.with_columns(rank=pl.lit(rank, pl.Int64))
            rows = _with_transfers(rows, transfers).with_columns(
                # A name tells ops apart only where there is no type or no shape to do it.
                kernel=pl.when(_is_blank("input_shapes") | _is_blank("op_type")).then(_NAME),
                call_id=pl.when("is_collective").then(_NAME),
            )
            rows.drop_in_place("is_collective")
            described_by = ["op_type", "kernel", "ranks", "link_bytes", *TENSOR_FIELDS]
            yield Batch(*split_descriptions(rows, described_by))

    def finish_descriptions(self, descriptions: pl.DataFrame) -> pl.DataFrame:
        named = clean_tensors(descriptions).with_columns(
            op_type=recorded(_TYPE),
            collective=pl.coalesce(collective_of(_KERNEL), collective_of(recorded(_TYPE))),
            kernel=_without_counters(_KERNEL),
        )
        collective, ranks = pl.col("collective"), pl.col("ranks")
        size, is_pair = ranks.list.len().cast(pl.Int64), collective == "send_recv"
        message = message_bytes(collective, size, pl.col("link_bytes"))
        has_tensors = pl.col("input_shapes").is_not_null() | pl.col("output_shapes").is_not_null()
        is_named_only = ~has_tensors & collective.is_null() & _KERNEL.ne(_TYPE)
        return named.with_columns(
            GROUP_PLACEMENT.record({"ranks": ranks}),
            placement=attribute_text({"ranks": ranks.cast(pl.List(pl.String)).list.join(",")}),
            op=pl.coalesce(collective, _TYPE, _KERNEL),
            attributes=attribute_text({"kernel": pl.when(is_named_only).then(_KERNEL)}),
            group_size=pl.when(is_pair & size.is_not_null()).then(2).otherwise(size),
            message_bytes=message,
            assumption=pl.when(size > 2, message.is_not_null()).then(
                pl.when(is_pair)
                .then(pl.lit("the peer is not recorded, so the group's slowest link is used"))
                .otherwise(pl.lit("message size is worked back from link traffic"))
            ),
        ).drop("kernel", "ranks", "link_bytes")

    def inspect_sheet(self, sheet: Sheet) -> Capture:
        sidecars = Sidecars.of(sheet.file.path)
        rank, device = sidecars.rank(), sheet.first_cell("Device_id") or ""
        # msprof writes one folder for each device, and records no rank.
        if rank is None and folders.profiler_folders(sheet.file.path) and device.isdecimal():
            rank = int(device)
        start = re.match(r"\d{16}(?!\d)", sheet.first_cell(*_START) or "")
        if not start:
            return Capture(rank, version=sidecars.version())
        day = datetime.datetime.fromtimestamp(int(start[0]) / 1e6, datetime.UTC).date()
        return Capture(rank, int(start[0]) * 1000, sidecars.version(), day)

    def sidecars(self, path: Path) -> list[Path]:
        return Sidecars.of(path).files


class OpSummaryReader(KernelDetailsReader):
    name = "ascend_op_summary"
    file_name_pattern = "op_summary"
    preferred_format = KernelDetailsReader.name

    def is_header(self, names: Names) -> bool:
        return names.has_any("Op Name", "OP Type") and super().is_header(names)


def _is_blank(column: str) -> pl.Expr:
    return pl.col(column).fill_null("").str.strip_chars().str.strip_prefix("N/A") == ""


def _with_transfers(rows: pl.DataFrame, transfers: pl.DataFrame) -> pl.DataFrame:
    """Attach each collective's entry. Where a name recurs, that is the one nearest in time."""
    facts = ["ranks", "link_bytes", "link_us"]
    if transfers.is_empty():
        return rows.with_columns(pl.lit(None, transfers[fact].dtype).alias(fact) for fact in facts)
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
    )
    found = rows[["line"]].join(matched["line", *facts], "line", "left", maintain_order="left")
    return rows.hstack(found[facts])


def _without_counters(name: pl.Expr) -> pl.Expr:
    """Take the instance counter off `trans_Cast_10` or `Conv2D4`. `MatMulV2` keeps its version."""
    return name.str.replace_all(r"(_+|-op)\d+\b|(_+\d+)+(_)", "${3}").str.replace_all(
        r"(V\d|[a-zA-Z])\d*($|_|/)", "${1}${2}"
    )
