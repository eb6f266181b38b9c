"""The inputs or outputs of many ops, as columns with one row per op."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from rooflake.tensors.columns import run_totals, starts, where
from rooflake.tensors.shapes import TOO_MANY, Shapes, parse_shapes
from rooflake.tensors.slots import Slots, parse_slots

_PARTS_OF_A_BYTE = 16
"""Every element size is a whole number of sixteenths of a byte."""


def stored_bytes(elements: pl.Series, element_bytes: pl.Series) -> pl.Series:
    """Elements times their size, rounded up. Exact in 128 bits, and at least 2^64 if too many."""
    count = pl.lit(elements)
    parts = count * (pl.lit(element_bytes) * _PARTS_OF_A_BYTE).cast(pl.Int64)
    whole = (parts + (_PARTS_OF_A_BYTE - 1)) // _PARTS_OF_A_BYTE
    return pl.select(pl.when(count < TOO_MANY).then(whole).otherwise(count)).to_series()


@dataclass(frozen=True)
class Pool:
    """Every tensor on one side of every op, end to end."""

    shapes: Shapes
    slots: pl.DataFrame
    slot: pl.Series
    """Each tensor's row in `slots`."""
    bytes: pl.Series
    """Each tensor's exact size in device memory."""


@dataclass(frozen=True)
class Tensor:
    """One slot of each op. Amounts are floats, so that formulas cannot wrap."""

    pool: Pool
    at: pl.Series
    _dims: dict[int, pl.Series] = field(default_factory=dict, init=False)

    @cached_property
    def rank(self) -> pl.Series:
        return self.pool.shapes.rank.gather(self.at).fill_null(0)

    @cached_property
    def present(self) -> pl.Series:
        """False for a scalar and for an absent tensor, which both have 0 elements and bytes."""
        return self.rank > 0

    @cached_property
    def elements(self) -> pl.Series:
        return self.pool.shapes.elements.gather(self.at).cast(pl.Float64).fill_null(0)

    @cached_property
    def exact_bytes(self) -> pl.Series:
        return self.pool.bytes.gather(self.at).fill_null(0)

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
        """One dimension, counted from the end if negative. NULL when there is no such axis."""
        if axis not in self._dims:
            offset = self.rank + axis if axis < 0 else axis
            exists = self.rank >= -axis if axis < 0 else self.rank > axis
            at = where(exists, self._start + offset)
            self._dims[axis] = self.pool.shapes.dimensions.gather(at).cast(pl.Float64)
        return self._dims[axis]

    def part(self, elements: pl.Series) -> pl.Series:
        """The device-memory bytes of so many of its elements; never more than the whole."""
        return where(elements >= self.elements, self.bytes, self.bytes / self.elements * elements)

    def otherwise(self, other: "Tensor") -> "Tensor":
        """This tensor where it is present, and elsewhere another of the same side."""
        return Tensor(self.pool, where(self.present, self.at, other.at))

    def only(self, condition: pl.Series) -> "Tensor":
        """This tensor where the condition holds, and absent elsewhere."""
        return Tensor(self.pool, where(condition, self.at))

    @cached_property
    def _start(self) -> pl.Series:
        return self.pool.shapes.start.gather(self.at)

    @cached_property
    def _slot_row(self) -> pl.Series:
        return self.pool.slot.gather(self.at)

    def _slot(self, column: str) -> pl.Series:
        return self.pool.slots[column].gather(self._slot_row)


@dataclass(frozen=True)
class Operands:
    """One side of each op. Index it for a slot."""

    pool: Pool
    start: pl.Series
    count: pl.Series
    exact_bytes: pl.Series
    _tensors: dict[int | None, Tensor] = field(default_factory=dict, init=False)

    def __getitem__(self, slot: int | None) -> Tensor:
        """The tensor in a slot. None is a slot that the op lacks."""
        if slot not in self._tensors:
            absent = self.start.clear(len(self.start))
            at = absent if slot is None else where(self.count > slot, self.start + slot)
            self._tensors[slot] = Tensor(self.pool, at)
        return self._tensors[slot]

    @property
    def last(self) -> Tensor:
        return Tensor(self.pool, where(self.count > 0, self.start + self.count - 1))

    @cached_property
    def bytes(self) -> pl.Series:
        """The size of all the tensors in device memory."""
        return self.exact_bytes.cast(pl.Float64)

    def take(self, rows: pl.Series) -> "Operands":
        columns = (self.start, self.count, self.exact_bytes)
        return Operands(self.pool, *(it.gather(rows) for it in columns))

    def unknown_dtypes(self) -> pl.DataFrame:
        """The `row` and dtype `name` of each tensor whose size had to be assumed."""
        pool = self.pool
        unknown = ~pool.slots["known"].gather(pool.slot) & (pool.shapes.rank > 0)
        at = unknown.arg_true().cast(pl.Int64)
        row = (self.start + self.count).search_sorted(at, side="right")
        return pl.DataFrame({"row": row, "name": pool.slots["name"].gather(pool.slot.gather(at))})


def parse_operands(
    descriptions: pl.DataFrame, side: str, has_scalars: pl.Series | bool = True
) -> tuple[Operands, Slots]:
    """Parse the `input` or `output` side of tidy descriptions."""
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
            has_scalars=has_scalars,
        )
    )
    count = listed.fill_null(0)
    shapes = parse_shapes(tensors.drop_nulls().explode())
    slot = pl.int_ranges(slots.start, slots.start + count, eager=True).explode()
    size = stored_bytes(shapes.elements, slots.table["element_bytes"].gather(slot))
    if slots.table["on_chip"].any():
        size = size * (~slots.table["on_chip"].gather(slot)).cast(pl.Int128)
    pool = Pool(shapes, slots.table, slot, size)
    return Operands(pool, starts(count), count, run_totals(size, count)), slots
