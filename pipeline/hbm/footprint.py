"""The device memory that an op's tensors occupy."""

from collections.abc import Mapping, Sequence

import polars as pl

from rooflake.errors import UsageError
from rooflake.schema.observations import DESCRIPTION
from rooflake.tensors.columns import where
from rooflake.tensors.dtypes import dtype_bytes
from rooflake.tensors.operands import Operands, parse_operands, stored_bytes
from rooflake.tensors.shapes import parse_shapes
from rooflake.tensors.text import SIDES, tidy

Shape = Sequence[int]


def footprint(inputs: Operands, outputs: Operands, in_place: Mapping[int, int]) -> pl.Series:
    """The exact bytes of all tensors, or NULL where they do not fit in 64 bits.

    `in_place` maps an output slot to the input that it updates. Such a pair counts once.
    """
    total = inputs.exact_bytes + outputs.exact_bytes
    for output, updated in in_place.items():
        size = outputs[output].exact_bytes
        total -= where(size == inputs[updated].exact_bytes, size, 0)
    return total.cast(pl.Int64, strict=False)


def tensor_bytes(shape: Shape, element: str | float) -> int | None:
    """One tensor's bytes, from its dtype name or bytes per element. None if past 64 bits."""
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
    """The footprint of one op that updates nothing in place. None if it is past 64 bits."""
    row = _description(input_shapes, output_shapes, input_dtypes, output_dtypes or [])
    inputs, outputs = (parse_operands(row, side)[0] for side in SIDES)
    count: int | None = footprint(inputs, outputs, {})[0]
    return count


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
    row = tidy(DESCRIPTION.conform(row))
    if fault := row["fault"][0]:
        raise UsageError(fault)
    return row
