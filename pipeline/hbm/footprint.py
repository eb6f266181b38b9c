"""The device memory that an op's tensors occupy."""

from collections.abc import Mapping, Sequence

import polars as pl

from rooflake.errors import UsageError
from rooflake.schema.recorded import DESCRIPTION_FIELDS
from rooflake.tensors.columns import where
from rooflake.tensors.dtypes import dtype_bytes
from rooflake.tensors.operands import Tensors, parse_tensors, stored_bytes
from rooflake.tensors.shapes import parse_shapes
from rooflake.tensors.text import tidy

Shape = Sequence[int]


def with_hbm_bytes(
    ops: pl.DataFrame, tensors: Tensors, in_place: Mapping[int, pl.Series]
) -> pl.DataFrame:
    """Add `hbm_bytes`, the exact size of an op's tensors, or `too_large` if it is past 64 bits.

    `in_place` gives, for an output slot, the slot of the input that each op updates there.
    """
    total = tensors.inputs.exact_bytes + tensors.outputs.exact_bytes
    for output, updated in in_place.items():
        # An output that is an updated input takes no memory of its own.
        size = tensors.outputs[output].exact_bytes
        total -= where(size == tensors.inputs.in_slots(updated).exact_bytes, size, 0)
    total = total.cast(pl.Int64, strict=False)
    return ops.with_columns(hbm_bytes=where(tensors.are_recorded, total), too_large=total.is_null())


def tensor_bytes(shape: Shape, element: str | float) -> int | None:
    """Return one tensor's bytes, given its dtype or bytes per element; None if past 64 bits."""
    size = dtype_bytes(element) if isinstance(element, str) else element
    elements = parse_shapes(_description([shape], [], [], [])["input_shapes"]).elements
    count: int | None = stored_bytes(elements, pl.Series([size])).cast(pl.Int64, strict=False)[0]
    return count


def row_bytes(
    input_shapes: Sequence[Shape],
    output_shapes: Sequence[Shape],
    input_dtypes: Sequence[str],
    output_dtypes: Sequence[str] | None = None,
) -> int | None:
    """Return the footprint of one op that updates nothing in place; None if past 64 bits."""
    row = _description(input_shapes, output_shapes, input_dtypes, output_dtypes or [])
    count, too_large = with_hbm_bytes(row, parse_tensors(row), {})["hbm_bytes", "too_large"].row(0)
    return None if too_large else count or 0


def _description(
    input_shapes: Sequence[Shape],
    output_shapes: Sequence[Shape],
    input_dtypes: Sequence[str],
    output_dtypes: Sequence[str],
) -> pl.DataFrame:
    cells = {
        "input_shapes": [",".join(map(str, shape)) for shape in input_shapes],
        "output_shapes": [",".join(map(str, shape)) for shape in output_shapes],
        "input_dtypes": input_dtypes,
        "output_dtypes": output_dtypes,
    }
    row = pl.DataFrame({name: [";".join(slots)] for name, slots in cells.items()})
    row = tidy(DESCRIPTION_FIELDS.conform(row))
    if fault := row["fault"][0]:
        raise UsageError(fault)
    return row
