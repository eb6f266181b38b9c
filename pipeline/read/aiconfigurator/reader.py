"""NVIDIA aiconfigurator's operator tables: `<op>_perf.txt` and `<op>_perf.parquet`."""

import re
from collections.abc import Iterator

import polars as pl

from rooflake.attributes import attribute_text
from rooflake.errors import SourceError
from rooflake.read.aiconfigurator.op_table import AICONFIGURATOR
from rooflake.read.aiconfigurator.tables import TABLE_KINDS, TableKind
from rooflake.read.batch import KEPT, Batch, reject, split_descriptions, unmeasured_if_zero
from rooflake.read.delimited.cells import Field, recorded
from rooflake.read.delimited.header import Names, header_key
from rooflake.read.delimited.reader import DelimitedReader
from rooflake.read.delimited.sheet import Sheet
from rooflake.read.reader import Capture
from rooflake.schema.recorded import PARAMETERS

_FIELDS = {
    "op_name": Field("text", ["op_name"], required=True),
    "duration_us": Field("number", ["latency"], required=True),  # In milliseconds, until scaled.
}
_ARCHITECTURES = {
    "ampere": r"\bA(100|800)\b",
    "ada": r"\bL(4|20|40S?)\b",
    "hopper": r"\bG?H(20|100|200|800)\b",
    "blackwell": r"\bG?B[123]00\b|Blackwell",
}
_NO_EFFECT_ON_COST = re.compile(
    r"^(framework|version|device|kernelsource|backend|implementation|notes?|comments?|unnamed:\d+)$"
)


class AiconfiguratorReader(DelimitedReader):
    name = "aiconfigurator"
    kind = "table"
    vendor = "NVIDIA"
    op_table = AICONFIGURATOR
    file_name_pattern = r"(gemm|(context|generation)_attention|moe|nccl|custom_allreduce)_perf\."

    def is_header(self, names: Names) -> bool:
        dtype_columns = (table.dtype_column for table in TABLE_KINDS)
        return names.has_any("op_name", "latency") and names.has_any(
            "kernel_source", *dtype_columns
        )

    def inspect_sheet(self, sheet: Sheet) -> Capture:
        return Capture(version=sheet.first_cell("version") or None)

    def read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        table = _kind_of(sheet)
        keys = _key_fields(table) if table else {}
        devices: set[str] = set()
        for rows in sheet.blocks(_FIELDS | keys, counters="^(power|energy)"):
            # These stay among the vendor's columns too, so that they can be queried.
            texts = {header_key(title): cell for title, cell in sheet.texts().items()}
            device, version, kernel_source, backend = (
                texts.get(key, pl.lit(None, pl.String))
                for key in ("device", "version", "kernelsource", "backend")
            )
            others = {
                "attribute " + re.sub(r"\W+", "_", title.lower()): recorded(cell)
                for title, cell in sheet.texts().items()
                if not _NO_EFFECT_ON_COST.match(header_key(title))
            }
            # Rows of a second software version must not be pooled with the file's own.
            is_other_version = recorded(version) != (sheet.first_cell("version") or "")
            others["attribute version"] = pl.when(is_other_version).then(version)
            name = recorded(pl.col("op_name"))
            described_by = {"op_type": name, "kernel_source": kernel_source, "backend": backend}
            rows = rows.with_columns(
                pl.col("duration_us") * 1000, op_name=name, **described_by, **others
            )
            rows = reject(rows, pl.col("op_name").is_null(), "empty_cell", "op_name is empty")
            rows = _checked(rows, table) if table else rows
            devices.update(rows.filter(KEPT).select(device).to_series().drop_nulls().unique())
            rows, descriptions = split_descriptions(
                unmeasured_if_zero(rows), [*described_by, *keys, *others]
            )
            attributes = {column.removeprefix("attribute "): pl.col(column) for column in others}
            yield Batch(rows, _describe(descriptions, table, attributes), _architecture(devices))


def _kind_of(sheet: Sheet) -> TableKind | None:
    """Return the kind of table, or None for those that have no model, such as MLA."""
    for table in TABLE_KINDS:
        if sheet.header.names.has(table.dtype_column) and (
            # By its op name, a table that lost a column is still known, and fails by name.
            sheet.header.names.has(*table.sizes) or sheet.first_cell("op_name") in table.op_names
        ):
            return table
    return None


def _key_fields(table: TableKind) -> dict[str, Field]:
    return {
        "recipe": Field("text", [table.dtype_column], required=True),
        **{
            name: Field("integer", [name], value_required=True)
            for name in (*table.sizes, *table.counts)
        },
        **{name: Field("integer", [name]) for name in table.optional},
        **{name: Field("text", [name], required=True) for name in table.labels},
    }


def _checked(rows: pl.DataFrame, table: TableKind) -> pl.DataFrame:
    titles = {"recipe": table.dtype_column} | {name: name for name in table.labels}
    for name, title in titles.items():
        rows = rows.with_columns(recorded(pl.col(name)).str.to_lowercase())
        rows = reject(rows, pl.col(name).is_null(), "empty_cell", f"{title} is empty")
    faults = {
        **{f"{name} must be at least 1": pl.col(name) < 1 for name in table.sizes},
        **{f"{name} is negative": pl.col(name) < 0 for name in (*table.counts, *table.optional)},
        **table.faults,
    }
    for detail, where in faults.items():
        rows = reject(rows, where, "out_of_range", detail)
    return rows


def _describe(
    descriptions: pl.DataFrame, table: TableKind | None, others: dict[str, pl.Expr]
) -> pl.DataFrame:
    """Build the ops that the rows stand for. One with no model is told apart by its key columns."""
    op, keys = pl.col("op_type"), _key_fields(table) if table else {}
    key = {name: pl.col(name) for name in (*keys, "kernel_source")}
    columns = {"op": op, "attributes": attribute_text(others | key)}
    if table:
        described, attributes = table.describe()
        described["attributes"] = attribute_text(others | {"recipe": pl.col("recipe")} | attributes)
        read_by_models = attributes.keys() & PARAMETERS.schema.keys()
        described["parameters"] = PARAMETERS.record(
            {name: attributes[name] for name in read_by_models}
        )
        columns = {
            name: pl.when(op.is_in(table.op_names)).then(column).otherwise(columns.get(name))
            for name, column in described.items()
        }
    return descriptions.select("description_id", "op_type", **columns)


def _architecture(devices: set[str]) -> str | None:
    found = {
        name: device
        for device in sorted(devices)
        for name, pattern in _ARCHITECTURES.items()
        if re.search(pattern, device)
    }
    if len(found) > 1:
        raise SourceError(
            f"the device column names {' and '.join(found.values())}; give each its own file"
        )
    return next(iter(found), None)
