"""NVIDIA aiconfigurator's operator tables: `<op>_perf.txt` and `<op>_perf.parquet`."""

import re
from collections.abc import Iterator

import polars as pl

from rooflake.errors import SourceError
from rooflake.pairs import pairs
from rooflake.read.batch import Batch, reject, split_descriptions, unmeasured_if_zero
from rooflake.read.cells import Field, recorded
from rooflake.read.format import Capture, Format
from rooflake.read.formats.aiconfigurator_ops import TABLES, OpTable
from rooflake.read.header import header_key
from rooflake.read.sheet import Sheet

FIELDS = {
    "op_name": Field("text", ["op_name"], required=True),
    "latency_ms": Field("number", ["latency"], required=True),
}
COUNTERS = "^(power|energy)"
ARCHITECTURES = {
    "ampere": r"\bA(100|800)\b",
    "ada": r"\bL(4|20|40S?)\b",
    "hopper": r"\bG?H(20|100|200|800)\b",
    "blackwell": r"\bG?B[123]00\b|Blackwell",
}
_READ_AS_TEXT = ("device", "version", "kernel_source", "backend")
_NO_EFFECT_ON_COST = re.compile(
    r"^(framework|version|device|kernelsource|backend|implementation|notes?|comments?|unnamed:\d+)$"
)


def read(sheet: Sheet) -> Iterator[Batch]:
    table = _table_of(sheet)
    keys = _key_fields(table) if table else {}
    devices: set[str] = set()
    own_version = sheet.first_cell("version") or ""
    for rows in sheet.blocks(FIELDS | keys, counters=COUNTERS):
        # These stay among the vendor's columns too, so that they can be queried.
        texts = {header_key(it): pl.col(f"text_{at}") for at, it in enumerate(sheet.text_names)}
        extra = {
            re.sub(r"\W+", "_", it.lower()): f"extra_{at}"
            for at, it in enumerate(sheet.text_names)
            if not _NO_EFFECT_ON_COST.match(header_key(it))
        }
        rows = rows.with_columns(
            *(texts.get(header_key(it), pl.lit(None, pl.String)).alias(it) for it in _READ_AS_TEXT),
            *(recorded(pl.col(it.replace("extra", "text"))).alias(it) for it in extra.values()),
            op_name=recorded(pl.col("op_name")),
            duration_us=pl.col("latency_ms") * 1000,
        ).with_columns(
            op_type="op_name",
            # Rows of a second software version must not be pooled with the file's own.
            version=pl.when(recorded(pl.col("version")) != own_version).then("version"),
        )
        rows = reject(rows, pl.col("op_name").is_null(), "op_name is empty")
        rows = _checked(rows, table) if table else rows
        devices |= set(rows.filter(pl.col("reason").is_null())["device"].drop_nulls().unique())
        rows, descriptions = split_descriptions(
            unmeasured_if_zero(rows),
            ["op_type", "version", "kernel_source", "backend", *keys, *extra.values()],
        )
        others = {name: pl.col(column) for name, column in (extra | {"version": "version"}).items()}
        yield Batch(rows, _describe(descriptions, table, others), _architecture(devices))


def _table_of(sheet: Sheet) -> OpTable | None:
    """None for the tables that have no model, such as MLA."""
    for table in TABLES:
        if sheet.names.has(table.dtype_column) and (
            # By its op name, a table that lost a column is still known, and fails by name.
            sheet.names.has(*table.sizes) or sheet.first_cell("op_name") in table.op_names
        ):
            return table
    return None


def _key_fields(table: OpTable) -> dict[str, Field]:
    return {
        "recipe": Field("text", [table.dtype_column], required=True),
        **{it: Field("integer", [it], filled=True) for it in (*table.sizes, *table.counts)},
        **{it: Field("integer", [it]) for it in table.optional},
        **{it: Field("text", [it], required=True) for it in table.labels},
    }


def _checked(rows: pl.DataFrame, table: OpTable) -> pl.DataFrame:
    rows = rows.with_columns(
        recorded(pl.col(it)).str.to_lowercase() for it in ("recipe", *table.labels)
    )
    faults = {
        f"{table.dtype_column} is empty": pl.col("recipe").is_null(),
        **{f"{it} is empty": pl.col(it).is_null() for it in table.labels},
        **{f"{it} must be at least 1": pl.col(it) < 1 for it in table.sizes},
        **{f"{it} is negative": pl.col(it) < 0 for it in (*table.counts, *table.optional)},
        **table.faults,
    }
    for detail, where in faults.items():
        rows = reject(rows, where.fill_null(False), detail)
    return rows


def _describe(
    descriptions: pl.DataFrame, table: OpTable | None, others: dict[str, pl.Expr]
) -> pl.DataFrame:
    """An op that has no model keeps its name and its time; its key columns tell its rows apart."""
    op, keys = pl.col("op_type"), _key_fields(table) if table else {}
    key = {name: pl.col(name) for name in (*keys, "kernel_source")}
    columns = {"op": op, "attributes": pairs(others | key)}
    if table:
        described, attributes = table.describe()
        described["attributes"] = pairs(others | {"recipe": pl.col("recipe")} | attributes)
        columns = {
            name: pl.when(op.is_in(table.op_names)).then(it).otherwise(columns.get(name))
            for name, it in described.items()
        }
    return descriptions.select("description_id", "op_type", **columns)


def _architecture(devices: set[str]) -> str | None:
    found = {
        name: device
        for device in sorted(devices)
        for name, pattern in ARCHITECTURES.items()
        if re.search(pattern, device)
    }
    if len(found) > 1:
        raise SourceError(
            f"the device column names {' and '.join(found.values())}; give each its own file"
        )
    return next(iter(found), None)


FORMAT = Format(
    name="aiconfigurator",
    kind="table",
    vendor="NVIDIA",
    claims=lambda names: (
        names.has_any("op_name", "latency")
        and names.has_any("kernel_source", *(it.dtype_column for it in TABLES))
    ),
    read=read,
    inspect=lambda sheet: Capture(version=sheet.first_cell("version") or None),
    file_name=r"(gemm|(context|generation)_attention|moe|nccl|custom_allreduce)_perf\.",
)
