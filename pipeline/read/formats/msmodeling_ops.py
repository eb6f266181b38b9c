"""msmodeling's per-op tables: `<OpType>.csv`, with one row for each shape signature."""

import re
from collections.abc import Iterator

import polars as pl

from rooflake.pairs import pairs
from rooflake.read.batch import Batch, split_descriptions
from rooflake.read.cells import Field, recorded
from rooflake.read.format import Format
from rooflake.read.formats.ascend_tensors import TENSOR_FIELDS, clean_tensors
from rooflake.read.header import header_key
from rooflake.read.sheet import Sheet

# A row's time is the first of these that holds one, which is msmodeling's own order.
DURATIONS = (
    "Average Duration(us)",
    "MicroBench Duration(us)",
    "Profiling Average Duration(us)",
    "Duration(us)",
)
COUNTERS = r"^(profiling|microbench)?(average|median|std)|^microbench"
_NO_EFFECT_ON_COST = re.compile(
    rf"{COUNTERS}|^(opstate|acceleratorcore|duration\(us\)|)$|^(input|output)(shapes|datatypes|formats)$"
    r"|sourceprofile|metadatacompleteness|shapesraw|^(notes?|comments?|unnamed:\d+)$"
)


def read(sheet: Sheet) -> Iterator[Batch]:
    op_type = _op_type(sheet.path.name)
    durations = {f"duration_{at}": Field("number", [name]) for at, name in enumerate(DURATIONS)}
    # Other collectors add columns that may be all that tells two rows of equal shapes apart.
    extra = [it for it in sheet.header.names if not _NO_EFFECT_ON_COST.search(header_key(it))]
    for rows in sheet.blocks(TENSOR_FIELDS | durations, counters=COUNTERS):
        attributes = {_attribute_name(it): f"text_{sheet.text_names.index(it)}" for it in extra}
        rows = rows.with_columns(
            op_name=pl.lit(op_type),
            duration_us=pl.coalesce(pl.when(pl.col(it) != 0).then(it) for it in durations),
            attributes=pairs({name: recorded(pl.col(it)) for name, it in attributes.items()}),
        )
        rows, descriptions = split_descriptions(rows, [*TENSOR_FIELDS, "attributes"])
        descriptions = descriptions.with_columns(op_type=pl.lit(op_type), op=pl.lit(op_type))
        yield Batch(rows, clean_tensors(descriptions))


def _op_type(file_name: str) -> str:
    """`MatMulV3_bf16.csv` holds MatMulV3; the name of a Triton kernel keeps its underscores."""
    stem = re.sub(r"(?i)(\.(csv|tsv|txt|parquet))?(\.gz)?$", "", file_name)
    camel_case = re.match(r"[A-Z][A-Za-z0-9]*(?=[-_. ])", stem)
    return camel_case[0] if camel_case else stem


def _attribute_name(title: str) -> str:
    return re.sub(r"\W+", "_", title.strip().lower())


FORMAT = Format(
    name="msmodeling_ops",
    kind="table",
    vendor="HUAWEI",
    claims=lambda names: names.has("Input Shapes", "Input Data Types", "Output Shapes"),
    read=read,
)
