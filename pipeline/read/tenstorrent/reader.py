"""Tenstorrent's `ops_perf_results` reports, in every header generation."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.batch import KEPT, Batch, reject, split_descriptions
from rooflake.read.delimited.cells import NOT_RECORDED, Field, recorded
from rooflake.read.delimited.header import Names, header_key
from rooflake.read.delimited.reader import DelimitedReader
from rooflake.read.delimited.sheet import Sheet
from rooflake.read.reader import Capture
from rooflake.read.tenstorrent.attributes import describe_ops, op_of
from rooflake.read.tenstorrent.op_table import TENSTORRENT
from rooflake.read.tenstorrent.tensors import describe_tensors, tensor_fields

FIELDS = {
    "op_name": Field("text", ["OP CODE"], required=True),
    "row_type": Field("text", ["OP TYPE"], required=True),
    "rank": Field("integer", ["DEVICE ID"]),
    "architecture": Field("text", ["DEVICE ARCH"]),
    "settings": Field("text", ["ATTRIBUTES"]),
    "math_fidelity": Field("text", ["MATH FIDELITY"]),
    "duration_ns": Field(
        "number", ["DEVICE KERNEL DURATION [ns]"], required=True, missing=(*NOT_RECORDED, "-")
    ),
}
# `DRAM BW UTIL PER CTRL (%)` holds a list.
COUNTERS = r"(\[ns\]|\[b\]|(?<!ctrl)\(%\)|cycle|count|(start|end)ts|traceid|sessionid)$"

_CLOCKS_GHZ = {"wormhole": 1.0, "blackhole": 1.35}
_CLOCK_TOLERANCE = 0.02
_HOST_TYPES = ["python_fallback", "tt_dnn_cpu"]
_CHIPS_PER_OP_NUMBER = 1024
_CALL = ("op", "op_number", "trace", "replay")
_USED_COUNTERS = {
    "start_cycle": "DEVICE FW START CYCLE",
    "end_cycle": "DEVICE FW END CYCLE",
    "firmware_ns": "DEVICE FW DURATION [ns]",
    "count": "GLOBAL CALL COUNT",
    "trace": "METAL TRACE ID",
    "replay": "METAL TRACE REPLAY SESSION ID",
}


class OpsReportReader(DelimitedReader):
    name = "tenstorrent_ops_perf"
    kind = "trace"
    vendor = "TENSTORRENT"
    op_table = TENSTORRENT
    file_name_pattern = "ops_perf_results"
    is_whole_run = True
    chips_share_calls = True

    def is_header(self, names: Names) -> bool:
        return names.has("OP CODE") and names.has_any("OP TYPE", "GLOBAL CALL COUNT")

    def inspect_sheet(self, sheet: Sheet) -> Capture:
        # The profiler ends a report's name with the time of the run.
        stamp = re.search(r"(\d{4}_\d\d_\d\d)(_\d\d){3}", sheet.file.path.name)
        try:
            return Capture(date=datetime.date(*map(int, stamp[1].split("_"))) if stamp else None)
        except ValueError:
            return Capture()

    def read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        tensors, used = tensor_fields(sheet), list(_USED_COUNTERS.values())
        # The chips of a call can be anywhere in the file, so blocks wait on disk until its end.
        with TemporaryDirectory(prefix="rooflake-") as folder:
            waiting, call_columns = list[list[Path]](), []
            for block in sheet.blocks(FIELDS | tensors, counters=COUNTERS, used_counters=used):
                batch = _describe(_only_device_ops(block), list(tensors), sheet)
                call_columns.append(_call_columns(batch.rows, sheet))
                waiting.append([Path(folder, f"{part}_{len(waiting)}") for part in ("rows", "ops")])
                batch.rows.drop("architecture").write_ipc(waiting[-1][0])
                batch.descriptions.write_ipc(waiting[-1][1])
            if not call_columns:
                return
            outline = pl.concat(call_columns)
            clock_ghz = outline.select(pl.col("clock_ghz").median().round(3)).item()
            architecture = _architecture(outline["architecture"], clock_ghz)
            calls, done = _calls(outline), 0
            for files in waiting:
                rows, descriptions = (pl.read_ipc(file.read_bytes()) for file in files)
                rows = _with_calls(rows, calls.slice(done, rows.height), clock_ghz, sheet)
                done += rows.height
                yield Batch(rows, descriptions, architecture)


def _only_device_ops(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(
        pl.col("op_name").str.strip_chars(),
        pl.col("row_type").str.strip_chars().str.to_lowercase(),
    )
    kind, nanoseconds = pl.col("row_type"), pl.col("duration_ns")
    on_host = kind.is_in(_HOST_TYPES) | ((kind != "tt_dnn_device") & nanoseconds.is_null())
    rows = reject(rows, kind == "signpost", "signpost", "a signpost")
    rows = reject(rows, on_host, "host_op", "ran on the host: " + kind.str.head(80))
    rows = reject(rows, pl.col("op_name").fill_null("") == "", "empty_cell", "OP CODE is empty")
    no_type = kind.fill_null("") == ""
    rows = reject(rows, no_type, "empty_cell", "OP TYPE is empty, as in a line of totals")
    rows = reject(rows, nanoseconds < 0, "out_of_range", "DEVICE KERNEL DURATION [ns] is negative")
    timed = ~pl.col("rule").is_in(["signpost", "host_op"]).fill_null(False) & (nanoseconds >= 0)
    # polars divides by multiplying, which would store 61410 ns as 61.410000000000004.
    duration_us = pl.when(timed).then((nanoseconds / 1000).round(6))
    return rows.with_columns(duration_us=duration_us).drop("row_type", "duration_ns")


def _describe(rows: pl.DataFrame, tensor_cells: list[str], sheet: Sheet) -> Batch:
    rows, distinct = split_descriptions(
        rows.with_columns(op_type="op_name"),
        ["op_type", "settings", "math_fidelity", *tensor_cells],
    )
    described = describe_ops(describe_tensors(distinct, sheet.decimal_mark or "."))
    faulty = described.filter(pl.col("fault").is_not_null())
    if faulty.height:
        fault = pl.col("description_id").replace_strict(
            faulty["description_id"], faulty["fault"], default=None
        )
        rows = reject(rows, fault.is_not_null(), "bad_shape", fault)
        rows = rows.with_columns(description_id=pl.when(KEPT).then("description_id"))
    return Batch(rows, described.filter(pl.col("fault").is_null()).drop("fault"))


def _counter(sheet: Sheet, name: str) -> pl.Expr:
    """Return one of the `_USED_COUNTERS`. It stays among the vendor's columns, for queries."""
    key, keys = header_key(_USED_COUNTERS[name]), list(map(header_key, sheet.number_names))
    return pl.col(f"number_{keys.index(key)}") if key in keys else pl.lit(None, pl.Float64)


def _call_columns(rows: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    """Return the few narrow columns from which calls, the clock and the architecture are found."""
    names = rows["op_name"].drop_nulls().unique()
    cycles = _counter(sheet, "end_cycle") - _counter(sheet, "start_cycle")
    clock, ids = cycles / _counter(sheet, "firmware_ns"), ("count", "trace", "replay")
    return rows.select(
        "rank",
        "duration_us",
        *(_counter(sheet, name).cast(pl.Int64, strict=False).alias(name) for name in ids),
        op=pl.col("op_name").replace(names, pl.select(op_of(pl.lit(names))).to_series()),
        kept=KEPT,
        architecture=pl.when(KEPT).then(recorded(pl.col("architecture"))),
        clock_ghz=pl.when(clock.is_finite(), clock > 0).then(clock),
    ).cast({"op": pl.Categorical, "architecture": pl.Categorical})


def _architecture(stated: pl.Series, clock_ghz: float | None) -> str | None:
    """Return the architecture that the report states or, in an older one, that has its clock."""
    names = sorted({name.lower().removesuffix("_b0") for name in stated.drop_nulls().unique()})
    if len(names) > 1:
        raise SourceError(f"DEVICE ARCH is both {' and '.join(names)}; give each run its own file")
    by_clock = (
        name
        for name, usual in _CLOCKS_GHZ.items()
        if clock_ghz and abs(clock_ghz / usual - 1) < _CLOCK_TOLERANCE
    )
    return names[0] if names else next(by_clock, None)


def _calls(outline: pl.DataFrame) -> pl.DataFrame:
    """Number each row's call, and mark the slowest chip of each.

    Recent reports count `op number * 1024 + chip`. In older ones the count says nothing, and the
    nth time that each chip ran an op is one call. That also keeps apart calls that share a count.
    """
    count, rank = pl.col("count"), pl.col("rank")
    has_op_numbers = (count % _CHIPS_PER_OP_NUMBER == rank).filter("kept").all()
    calls = outline.with_columns(
        op_number=pl.when(has_op_numbers).then(count // _CHIPS_PER_OP_NUMBER)
    )
    # Sorting one hash takes a fraction of the memory of a window over so many small groups.
    on_chip = calls[*_CALL, "rank"].hash_rows()
    calls = calls.with_columns(repeat=on_chip.rank("ordinal") - on_chip.rank("min") + 1)
    time = calls.select(pl.when("kept").then(pl.col("duration_us").fill_null(-1))).to_series()
    slowest_first = time.arg_sort(descending=True, nulls_last=True)
    leads = calls[*_CALL, "repeat"].hash_rows().gather(slowest_first).is_first_distinct()
    return calls[*_CALL, "repeat"].with_columns(
        counted=leads.gather(slowest_first.arg_sort()) & calls["kept"]
    )


def _with_calls(
    rows: pl.DataFrame, calls: pl.DataFrame, clock_ghz: float | None, sheet: Sheet
) -> pl.DataFrame:
    """Give rows their call, and their start on their own chip's clock."""
    call_id = calls.select(pl.concat_str(*_CALL, "repeat", separator=":", ignore_nulls=True))
    # Firmware can start early and wait for the op before, so its end is what marks the kernel.
    end_ns = _counter(sheet, "end_cycle") / pl.lit(clock_ghz, pl.Float64)
    return rows.with_columns(
        call_id=pl.when(KEPT).then(call_id.to_series()),
        counted=calls["counted"],
        start_ns=(end_ns - pl.col("duration_us") * 1000).round().cast(pl.Int64, strict=False),
    )
