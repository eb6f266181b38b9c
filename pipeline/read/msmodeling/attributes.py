"""A per-op table's other columns: which are attributes, and which of those the models read."""

import re

import polars as pl

from rooflake.attributes import attribute_text, parse_value, split_attributes
from rooflake.read.ascend.columns import TENSOR_FIELDS
from rooflake.read.delimited.cells import recorded
from rooflake.read.delimited.header import header_key
from rooflake.read.delimited.sheet import Sheet
from rooflake.schema.recorded import PARAMETERS
from rooflake.tensors.columns import coalesce, where

_CHANGES_COST = re.compile(r"^runtime(?!source|metadata|operatorinput)|^avgseqlen$|^epsize$")
_NO_EFFECT_ON_COST = re.compile(
    r"^(opstate|acceleratorcore|runtime.*|notes?|comments?|unnamed:\d+)$"
)
# The attributes that give each parameter, the first one winning. Others go by their own name.
_ATTRIBUTES = {
    "ep": ("ep_size", "ep"),
    "input_layout": ("runtime_input_layout", "input_layout"),
    "heads": ("runtime_num_heads",),
    "keys_per_selection": ("runtime_sparse_block_size",),
    "mean_key_length": ("runtime_avg_seq_len", "avg_seq_len"),
    "key_lengths": ("runtime_actual_seq_lengths_kv_values",),
    "query_lengths": ("runtime_actual_seq_lengths_values",),
}
_TOP_LEFT_CAUSAL, _BOTTOM_RIGHT_CAUSAL = "2", "3"


def attributes_of_rows(sheet: Sheet) -> pl.Expr:
    """Join the columns known to change cost, and any other where it alone tells two rows apart."""
    cells = {title: recorded(cell) for title, cell in sheet.texts().items()}
    known = {title: cells[title] for title in cells if _CHANGES_COST.search(header_key(title))}
    others = {
        title: pl.when(cell.n_unique().over(*TENSOR_FIELDS, *known.values()) > 1).then(cell)
        for title, cell in cells.items()
        if title not in known and not _NO_EFFECT_ON_COST.search(header_key(title))
    }
    return attribute_text(
        {
            re.sub(r"\W+", "_", title.strip().lower()): cell
            for title, cell in (known | others).items()
        }
    )


def with_parameters(descriptions: pl.DataFrame) -> pl.DataFrame:
    """Add `parameters`, typed from `attributes`, which is how such a table states them."""
    stated, fields = split_attributes(descriptions["attributes"]), {}
    for field, dtype in PARAMETERS.schema.items():
        names = [name for name in _ATTRIBUTES.get(field, [field]) if name in stated]
        values = [parse_value(stated[name], dtype) for name in names]
        # msmodeling writes 0 for a size that it does not know.
        values = [where(value > 0, value) if dtype.is_numeric() else value for value in values]
        if values:
            fields[field] = coalesce(*values)
    if (mode := stated.get("runtime_sparse_mode")) is not None:
        is_causal = mode.is_in([_TOP_LEFT_CAUSAL, _BOTTOM_RIGHT_CAUSAL])
        fields["causal"] = coalesce(fields.get("causal"), where(is_causal, then=True))
        fields["top_left_mask"] = mode == _TOP_LEFT_CAUSAL
    return descriptions.with_columns(PARAMETERS.record(fields))
