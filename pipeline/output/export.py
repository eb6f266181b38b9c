"""Export a collection as msmodeling's per-op tables, in the form that its own parser writes."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from textwrap import shorten
from typing import Any

import polars as pl

from rooflake import sql
from rooflake.attributes import split_attributes
from rooflake.errors import RooflakeError
from rooflake.lake.lake import Location, open_lake
from rooflake.own_files import replace_own_files
from rooflake.quoting import FORMULA_START
from rooflake.read.ascend.columns import TENSOR_FIELDS


def _pipes(core: str, *names: str) -> list[str]:
    return [f"{core}_{name}_{unit}" for name in names for unit in ("time(us)", "ratio")]


COUNTERS = [
    *("aicore_time(us)", "aic_total_cycles"),
    *_pipes("aic", "mac", "scalar", "mte1", "mte2", "fixpipe"),
    *("aic_icache_miss_rate", "aiv_time(us)", "aiv_total_cycles"),
    *_pipes("aiv", "vec", "scalar", "mte2", "mte3"),
    *("aiv_icache_miss_rate", "cube_utilization(%)"),
]
_STATISTICS = {"Average": "mean_us", "Median": "median_us", "Std": "std_us"}
_FACTS = (
    *("math_fidelity", "collective", "group_size", "message_bytes", "placement"),
    *("input_logical_shapes", "input_on_chip", "output_logical_shapes", "output_on_chip"),
)
_RUNTIME_COLUMNS = {
    "FusedInferAttentionScore": "source_profile actual_seq_lengths_shape actual_seq_lengths_values "
    "actual_seq_lengths_kv_shape actual_seq_lengths_kv_values avg_seq_len block_table_shape "
    "block_table_valid_blocks num_heads num_key_value_heads sparse_mode input_layout block_size "
    "attn_state kv_cache_mode metadata_completeness"
}
_OTHER_COLUMNS = {"ep_size": "EP Size", "avg_seq_len": "avg_seq_len"}
_NOT_IN_A_FILE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[.]')
_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=$|\.)")
_LONGEST_STEM_BYTES = 200


@dataclass(frozen=True)
class Export:
    folder: Path
    files: dict[str, Path]
    """The table of each op."""
    rows: int
    calls: int
    left_out: list[dict[str, Any]]
    """By cause: the calls that are in no table, and their op types."""

    def notes(self) -> list[str]:
        notes = [f"Left out: {_describe(cause)}" for cause in self.left_out]
        if others := sorted({*self.folder.glob("*.csv")} - {*self.files.values()}):
            names = _listed(path.name for path in others)
            notes.append(f"The folder also holds tables that are not from this export: {names}")
        return notes


def export_tables(collection: str, to: str | os.PathLike[str], lake: Location = None) -> Export:
    """Write one table for each op, in place of those of an earlier export to the same folder."""
    opened, folder = open_lake(lake), Path(to).expanduser()
    with opened.connect():  # Both queries see the same lake.
        named = {"name": opened.collection(collection)}
        rows = opened.frame(sql.query("export/rows"), named | {"counters": COUNTERS})
        left_out = opened.records(sql.query("export/left_out"), named)
    if rows.is_empty():
        causes = "; ".join(map(_describe, left_out)) or "every row was rejected"
        raise RooflakeError(f"{named['name']} has nothing for a per-op table: {causes}")
    by_op = {str(op): part for (op,), part in rows.partition_by("op", as_dict=True).items()}
    names = _file_names(by_op)
    tables = {names[op]: _table(op, part, names[op]) for op, part in by_op.items()}
    replace_own_files(folder, tables, ".rooflake-export.json")
    files = {op: folder / name for op, name in names.items()}
    return Export(folder, files, rows.height, int(rows["calls"].sum()), left_out)


def _table(op: str, rows: pl.DataFrame, file_name: str) -> bytes:
    columns = {"OP State": pl.col("state"), "Accelerator Core": pl.col("core")}
    for name, field in TENSOR_FIELDS.items():
        cell = '"' + pl.col(name) + '"' if name.endswith("shapes") else pl.col(name)
        columns[field.titles[0]] = cell.fill_null("N/A")
    for title, name in _STATISTICS.items():
        columns[f"Profiling {title} Duration(us)"] = pl.col(name)
    for index, name in enumerate(COUNTERS):
        columns[f"Profiling Average {name}"] = pl.col("readings").list.get(index)
    columns |= _further_columns(op, rows, file_name)
    text = pl.col(pl.String)
    is_number = text.cast(pl.Float64, strict=False).is_finite()
    inert = pl.when(is_number).then(text).otherwise(text.str.replace(FORMULA_START, "'$1"))
    table = rows.select(**columns).with_columns(inert)
    return table.write_csv(line_terminator="\r\n", float_precision=6).encode()


def _further_columns(op: str, rows: pl.DataFrame, file_name: str) -> dict[str, pl.Expr]:
    """Return msmodeling's own attributes, then the parts of a signature that it has none for."""
    stated = split_attributes(rows["attributes"])
    names = [*(f"runtime_{name}" for name in _RUNTIME_COLUMNS.get(op, "").split()), *stated]
    runtime = (name for name in names if name.startswith("runtime_"))
    titles = {name: name.replace("_", " ", 1).capitalize() for name in runtime}
    titles |= {name: _OTHER_COLUMNS[name] for name in names if name in _OTHER_COLUMNS}
    columns = {title: pl.lit(stated.get(name), pl.String) for name, title in titles.items()}
    facts = {name: pl.col(name) for name in _FACTS if rows[name].count()}
    if set(names) - set(titles):
        facts["attributes"] = pl.col("attributes")
    # A name such as `MatMulV3_bf16.csv` is read as an op and a suffix.
    if not re.fullmatch(r"[A-Za-z0-9]+|[a-z]\w*", op) or file_name != f"{op}.csv":
        facts["op"] = pl.lit(op)
    return columns | {f"rooflake {name}": fact for name, fact in facts.items()}


def _file_names(ops: Iterable[str]) -> dict[str, str]:
    """Return a file name for each op, distinct even where letter case does not count."""
    names, taken = {}, set()
    # Lower case goes first, because `Add-2.csv` is still read as Add, and `add-2.csv` is not.
    for op in sorted(ops, key=lambda op: (_stem(op) != op, op.swapcase())):
        candidates = chain([f"{_stem(op)}.csv"], (f"{_stem(op)}-{copy}.csv" for copy in count(2)))
        names[op] = next(name for name in candidates if name.casefold() not in taken)
        taken.add(names[op].casefold())
    return names


def _stem(op: str) -> str:
    stem = _WINDOWS_DEVICE.sub(r"\1_", _NOT_IN_A_FILE_NAME.sub("_", op.strip()))
    return stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore") or "UNKNOWN_TYPE"


def _describe(left_out: dict[str, Any]) -> str:
    rows = "1 row" if left_out["calls"] == 1 else f"{left_out['calls']:,} rows"
    return f"{rows} {left_out['cause']} ({_listed(map(str, left_out['op_types']))})"


def _listed(names: Iterable[str]) -> str:
    return shorten(", ".join(name[:40] for name in names), 120, placeholder=" ...")
