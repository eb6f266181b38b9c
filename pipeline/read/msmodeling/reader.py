"""msmodeling's tables: `<OpType>.csv` with a row for each shape, and `hcom_<collective>_.csv`."""

import re
from collections.abc import Iterator

import polars as pl

from rooflake.attributes import attribute_text, parse_record
from rooflake.errors import SourceError
from rooflake.read.ascend.collectives import collective_of
from rooflake.read.ascend.columns import TENSOR_FIELDS, clean_tensors, refuse_misspelt_tensors
from rooflake.read.batch import Batch, reject, split_descriptions, unmeasured_if_zero
from rooflake.read.delimited.cells import Field, recorded
from rooflake.read.delimited.header import Names
from rooflake.read.delimited.reader import TABLE_EXTENSION, DelimitedReader
from rooflake.read.delimited.sheet import Sheet
from rooflake.read.msmodeling.attributes import attributes_of_rows, with_parameters
from rooflake.read.msmodeling.op_table import ANY_VENDOR
from rooflake.schema.recorded import DESCRIPTION_FIELDS, GROUP_PLACEMENT

# A row's time is the first of these that holds one, which is msmodeling's own order.
_DURATIONS = (
    "Average Duration(us)",
    "MicroBench Duration(us)",
    "Profiling Average Duration(us)",
    "Duration(us)",
)
_COUNTERS = r"^(profiling|microbench)?(average|median|std)|^microbench"
# What `rooflake export` adds, for the parts of a signature that msmodeling has no column for.
_EXPORTED_FIELDS = {
    name: Field("integer" if sql_type == "BIGINT" else "text", [f"rooflake {name}"])
    for name, sql_type, _ in DESCRIPTION_FIELDS.columns
    if name not in (*TENSOR_FIELDS, "op_type")
}
_COLLECTIVE_FIELDS = {
    "message_bytes": Field("integer", ["message_bytes"], value_required=True),
    "group_size": Field("integer", ["num_devices"], value_required=True),
    "tier": Field("integer", ["topology_tier"]),
    "input_dtypes": Field("text", ["dtype"]),
    "duration_us": Field("number", ["Duration(us)", "Average Duration(us)"]),
}


class PerOpTableReader(DelimitedReader):
    name = "msmodeling_ops"
    kind = "table"
    vendor = "HUAWEI"
    op_table = ANY_VENDOR

    def is_header(self, names: Names) -> bool:
        return names.has("Input Shapes", "Input Data Types", "Output Shapes")

    def read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        sheet.refuse_lookalikes(*_DURATIONS)
        refuse_misspelt_tensors(sheet)
        op_type = _op_type(sheet.file.path.name)
        durations = {title: Field("number", [title]) for title in _DURATIONS}
        described_by = TENSOR_FIELDS | _EXPORTED_FIELDS
        for rows in sheet.blocks(described_by | durations, counters=_COUNTERS):
            rows = rows.with_columns(
                op_name=pl.lit(op_type),
                duration_us=pl.coalesce(pl.col(title).replace(0, None) for title in durations),
                attributes=pl.coalesce("attributes", attributes_of_rows(sheet)),
            ).drop(durations)
            no_tensors = pl.all_horizontal(pl.col(list(TENSOR_FIELDS)).is_null())
            rows = reject(rows, no_tensors, "no_tensors", "it has no shapes and no dtypes")
            rows, descriptions = split_descriptions(rows, list(described_by))
            op = pl.col("op").fill_null(op_type)
            yield Batch(rows, descriptions.with_columns(op_type=op, op=op))

    def finish_descriptions(self, descriptions: pl.DataFrame) -> pl.DataFrame:
        placement = parse_record(GROUP_PLACEMENT, descriptions["placement"])
        return with_parameters(clean_tensors(descriptions)).with_columns(placement)


def _op_type(file_name: str) -> str:
    """Return `MatMulV3` for `MatMulV3_bf16.csv`. A Triton kernel's name keeps its underscores."""
    stem = TABLE_EXTENSION.sub("", file_name)
    camel_case = re.match(r"[A-Z][A-Za-z0-9]*(?=[-_. ])", stem)
    return camel_case[0] if camel_case else stem


class CollectiveTableReader(DelimitedReader):
    name = "msmodeling_hcom"
    kind = "table"
    vendor = "HUAWEI"
    file_name_pattern = "hcom_"

    def is_header(self, names: Names) -> bool:
        return names.has("message_bytes", "num_devices") and not names.has("collective")

    def read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        sheet.refuse_lookalikes(*_COLLECTIVE_FIELDS["duration_us"].titles)
        op_type = pl.lit(sheet.file.path.name.partition(".")[0])
        collective = pl.select(collective_of(op_type)).item()
        if collective is None:
            raise SourceError(
                "the name does not say which collective; name it like hcom_allReduce_.csv"
            )
        size, ranks, placement = (
            pl.col("message_bytes"),
            pl.col("group_size"),
            {"tier": pl.col("tier")},
        )
        # For reduce_scatter the table gives the output shard.
        message = size.cast(pl.Int128) * ranks if collective == "reduce_scatter" else size
        for rows in sheet.blocks(_COLLECTIVE_FIELDS, counters="bandwidth"):
            rows = rows.with_columns(message.cast(pl.Int64, strict=False), op_name=op_type)
            rows = reject(rows, ranks < 1, "out_of_range", "num_devices must be at least 1")
            detail = "message_bytes is negative or too large"
            rows = reject(rows, size.fill_null(-1) < 0, "out_of_range", detail)
            rows, descriptions = split_descriptions(
                unmeasured_if_zero(rows), ["message_bytes", "group_size", "tier", "input_dtypes"]
            )
            descriptions = descriptions.with_columns(
                GROUP_PLACEMENT.record(placement),
                placement=attribute_text(placement),
                op_type=op_type,
                op=pl.lit(collective),
                collective=pl.lit(collective),
                input_dtypes=recorded(pl.col("input_dtypes")),
            )
            yield Batch(rows, descriptions.drop("tier"))
