"""The inputs or outputs of many ops, as columns with one row per op."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from rooflake.tensors.columns import run_totals, starts, where
from rooflake.tensors.shapes import TOO_MANY, Shapes, parse_shapes
from rooflake.tensors.slots import Slots, parse_slots
from rooflake.tensors.text import SIDES

_PARTS_OF_A_BYTE = 16
"""Every element size is a whole number of sixteenths of a byte."""


def stored_bytes(elements: pl.Series, element_bytes: pl.Series) -> pl.Series:
    """Return elements x element size, rounded up: exact in 128 bits, or at least 2^64."""
    count = pl.lit(elements)
    parts = count * (pl.lit(element_bytes) * _PARTS_OF_A_BYTE).cast(pl.Int64)
    whole = (parts + (_PARTS_OF_A_BYTE - 1)) // _PARTS_OF_A_BYTE
    return pl.select(pl.when(count < TOO_MANY).then(whole).otherwise(count)).to_series()


@dataclass(frozen=True)
class Flattened:
    """Every tensor on one side of every op, end to end."""

    shapes: Shapes
    slots: pl.DataFrame
    slot: pl.Series
    """Each tensor's row in `slots`."""
    bytes: pl.Series
    """Each tensor's exact size in device memory."""


@dataclass(frozen=True)
class Tensor:
    """One tensor of each op. Amounts are floats, so that formulas cannot overflow."""

    flat: Flattened
    index: pl.Series
    """Its position in `flat` for each op. NULL where the op has no such tensor."""
    _dims: dict[int, pl.Series] = field(default_factory=dict, init=False)

    @cached_property
    def rank(self) -> pl.Series:
        return self.flat.shapes.rank.gather(self.index).fill_null(0)

    @cached_property
    def has_dimensions(self) -> pl.Series:
        """False for a scalar and for an absent tensor, which both have 0 elements and bytes."""
        return self.rank > 0

    @cached_property
    def elements(self) -> pl.Series:
        return self.flat.shapes.elements.gather(self.index).cast(pl.Float64).fill_null(0)

    @cached_property
    def exact_bytes(self) -> pl.Series:
        return self.flat.bytes.gather(self.index).fill_null(0)

    @cached_property
    def bytes(self) -> pl.Series:
        """Size in device memory: 0 for a tensor that is held on chip."""
        return self.exact_bytes.cast(pl.Float64)

    @cached_property
    def element_bytes(self) -> pl.Series:
        return self._slot("element_bytes")

    @cached_property
    def dtype(self) -> pl.Series:
        """The canonical dtype; float16 stands in for one that is missing or not known."""
        return where(self._slot("known"), self._slot("dtype"), "float16")

    @cached_property
    def format(self) -> pl.Series:
        return self._slot("format")

    def dim(self, axis: int) -> pl.Series:
        """Return one dimension, counted from the end if negative; NULL if there is none."""
        if axis not in self._dims:
            offset = self.rank + axis if axis < 0 else axis
            exists = self.rank >= -axis if axis < 0 else self.rank > axis
            position = where(exists, self._start + offset)
            self._dims[axis] = self.flat.shapes.dimensions.gather(position).cast(pl.Float64)
        return self._dims[axis]

    def bytes_of(self, elements: pl.Series) -> pl.Series:
        """Return the device-memory bytes of so many of its elements, at most the whole."""
        return where(elements >= self.elements, self.bytes, self.bytes / self.elements * elements)

    def otherwise(self, other: Tensor) -> Tensor:
        """Return this tensor where it has dimensions, and elsewhere another of the same side."""
        return Tensor(self.flat, where(self.has_dimensions, self.index, other.index))

    def only(self, condition: pl.Series) -> Tensor:
        """Return this tensor where the condition holds, and an absent one elsewhere."""
        return Tensor(self.flat, where(condition, self.index))

    @cached_property
    def _start(self) -> pl.Series:
        return self.flat.shapes.start.gather(self.index)

    @cached_property
    def _slot_row(self) -> pl.Series:
        return self.flat.slot.gather(self.index)

    def _slot(self, column: str) -> pl.Series:
        return self.flat.slots[column].gather(self._slot_row)


@dataclass(frozen=True)
class Operands:
    """The inputs, or the outputs, of each op. `operands[0]` is each op's first tensor."""

    flat: Flattened
    start: pl.Series
    count: pl.Series
    exact_bytes: pl.Series
    _tensors: dict[int | None, Tensor] = field(default_factory=dict, init=False)

    def __getitem__(self, slot: int | None) -> Tensor:
        """Return the tensor in a slot. -1 is the last slot, and None one that no op has."""
        if slot not in self._tensors:
            absent = self.start.clear(len(self.start))
            slots = absent if slot is None else self.count + slot if slot < 0 else slot
            self._tensors[slot] = self.in_slots(slots)
        return self._tensors[slot]

    def in_slots(self, slots: pl.Series | int) -> Tensor:
        """Return each op's tensor in its own entry of `slots`."""
        return Tensor(self.flat, where((self.count > slots) & (slots >= 0), self.start + slots))

    @cached_property
    def bytes(self) -> pl.Series:
        """The size of all the tensors in device memory."""
        return self.exact_bytes.cast(pl.Float64)

    def take(self, rows: pl.Series) -> Operands:
        columns = (self.start, self.count, self.exact_bytes)
        return Operands(self.flat, *(column.gather(rows) for column in columns))

    def unknown_dtypes(self) -> pl.DataFrame:
        """Return the `row` and dtype `name` of each tensor whose size had to be assumed."""
        flat = self.flat
        unknown = ~flat.slots["known"].gather(flat.slot) & (flat.shapes.rank > 0)
        index = unknown.arg_true().cast(pl.Int64)
        row = (self.start + self.count).search_sorted(index, side="right")
        names = flat.slots["name"].gather(flat.slot.gather(index))
        return pl.DataFrame({"row": row, "name": names})


class Tensors(NamedTuple):
    """The parsed tensors of each op."""

    inputs: Operands
    input_slots: Slots
    outputs: Operands
    output_slots: Slots

    @property
    def has_inputs(self) -> pl.Series:
        return (self.inputs.count > 0) & (self.input_slots.identity != "")

    @property
    def has_outputs(self) -> pl.Series:
        return (self.outputs.count > 0) & (self.output_slots.identity != "")

    @property
    def are_recorded(self) -> pl.Series:
        return self.has_inputs | self.has_outputs


def parse_tensors(ops: pl.DataFrame, takes_scalars: pl.Series | bool = True) -> Tensors:
    """Parse the shapes, dtypes and formats of descriptions that `tidy` has passed."""
    inputs, outputs = (_parse_side(ops, side, takes_scalars) for side in SIDES)
    return Tensors(*inputs, *outputs)


def _parse_side(
    descriptions: pl.DataFrame, side: str, takes_scalars: pl.Series | bool
) -> tuple[Operands, Slots]:
    text = descriptions[f"{side}_shapes"]
    tensors = text.str.split(";")
    listed = tensors.list.len().cast(pl.Int64)
    filled = text.str.strip_chars_end(";").str.len_bytes()
    empty_tail = text.str.len_bytes() - filled
    slots = parse_slots(
        descriptions.select(
            dtypes=f"{side}_dtypes",
            fallback_dtypes=pl.when(side == "output", text.is_not_null()).then("input_dtypes"),
            formats=f"{side}_formats",
            on_chip=f"{side}_on_chip",
            count=listed,
            operands=where(filled > 0, listed - empty_tail, 0),
            takes_scalars=takes_scalars,
        )
    )
    count = listed.fill_null(0)
    shapes = parse_shapes(tensors.drop_nulls().explode())
    slot = pl.int_ranges(slots.start, slots.start + count, eager=True).explode()
    size = stored_bytes(shapes.elements, slots.table["element_bytes"].gather(slot))
    if slots.table["on_chip"].any():
        size = size * (~slots.table["on_chip"].gather(slot)).cast(pl.Int128)
    flat = Flattened(shapes, slots.table, slot, size)
    return Operands(flat, starts(count), count, run_totals(size, count)), slots
