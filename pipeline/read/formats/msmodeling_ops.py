"""msmodeling's per-op tables: `<OpType>.csv`, with one row for each shape signature."""

import re
from collections.abc import Iterator

import polars as pl

from rooflake.pairs import pairs
from rooflake.read.batch import Batch, reject, split_descriptions
from rooflake.read.cells import Field, recorded
from rooflake.read.format import Format
from rooflake.read.formats.ascend_tensors import TENSOR_FIELDS, clean_tensors
from rooflake.read.header import header_key
from rooflake.read.names import TABLE_EXTENSION
from rooflake.read.sheet import Sheet
from rooflake.schema.observations import DESCRIPTION

# A row's time is the first of these that holds one, which is msmodeling's own order.
DURATIONS = (
    "Average Duration(us)",
    "MicroBench Duration(us)",
    "Profiling Average Duration(us)",
    "Duration(us)",
)
COUNTERS = r"^(profiling|microbench)?(average|median|std)|^microbench"
_COST_COLUMN = re.compile(r"^runtime(?!source|metadata|operatorinput)|^avgseqlen$|^epsize$")
_PLAIN_COLUMN = re.compile(r"^(opstate|acceleratorcore|runtime.*|notes?|comments?|unnamed:\d+)$")
# What `rooflake export` adds, for the parts of a signature that msmodeling has no column for.
_EXPORTED = {
    it.name: Field("integer" if it.type == "BIGINT" else "text", [f"rooflake {it.name}"])
    for it in DESCRIPTION.columns
    if it.name not in (*TENSOR_FIELDS, "op_type")
}


def read(sheet: Sheet) -> Iterator[Batch]:
    sheet.refuse_other_units(DURATIONS)
    op_type = _op_type(sheet.path.name)
    durations = {f"duration_{at}": Field("number", [name]) for at, name in enumerate(DURATIONS)}
    for rows in sheet.blocks(TENSOR_FIELDS | _EXPORTED | durations, counters=COUNTERS):
        rows = rows.with_columns(
            op_name=pl.lit(op_type),
            duration_us=pl.coalesce(pl.when(pl.col(it) != 0).then(it) for it in durations),
            attributes=pl.coalesce("attributes", _attributes(sheet.text_names)),
        )
        described = pl.any_horizontal(pl.col(list(TENSOR_FIELDS)).is_not_null())
        rows = reject(rows, ~described, "it has no shapes and no dtypes")
        rows, descriptions = split_descriptions(rows, [*TENSOR_FIELDS, *_EXPORTED])
        op = pl.col("op").fill_null(op_type)
        yield Batch(rows, descriptions.with_columns(op_type=op, op=op))


def _attributes(titles: list[str]) -> pl.Expr:
    """Columns that are known to change cost, and any other where it alone tells two rows apart."""
    cells = {title: recorded(pl.col(f"text_{at}")) for at, title in enumerate(titles)}
    known = {title: it for title, it in cells.items() if _COST_COLUMN.search(header_key(title))}
    others = {
        title: pl.when(it.n_unique().over(*TENSOR_FIELDS, *known.values()) > 1).then(it)
        for title, it in cells.items()
        if title not in known and not _PLAIN_COLUMN.search(header_key(title))
    }
    return pairs({_attribute_name(title): it for title, it in (known | others).items()})


def _op_type(file_name: str) -> str:
    """`MatMulV3_bf16.csv` holds MatMulV3; the name of a Triton kernel keeps its underscores."""
    stem = TABLE_EXTENSION.sub("", file_name)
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
    describe=clean_tensors,
)
