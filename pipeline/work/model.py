"""What an op family is given, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from rooflake.pairs import value_in
from rooflake.tensors.columns import Value, first, where
from rooflake.tensors.operands import Operands

Basis = Literal["exact", "lower_bound", "assumed", "unknown"]
BASES: tuple[Basis, ...] = ("exact", "lower_bound", "assumed", "unknown")
"""Strongest first."""


@dataclass(frozen=True)
class Ops:
    """The descriptions that one model covers. Every column has one row for each."""

    rows: pl.DataFrame
    inputs: Operands
    outputs: Operands
    in_place: Mapping[int, int]

    @property
    def flops_per_element(self) -> pl.Series:
        """The figure that the model's table gives each op type."""
        return self.rows["flops_per_element"]

    @property
    def tensor_bytes(self) -> pl.Series:
        """The traffic of reading every input and writing every output once."""
        total = self.inputs.bytes + self.outputs.bytes
        for output, updated in self.in_place.items():
            total += where(self.outputs[output].present, 0, self.inputs[updated].bytes)
        return total

    def text(self, *names: str) -> pl.Series:
        """The first of these attributes that the row has, or NULL."""
        attributes = self.rows["attributes"]
        if attributes.null_count() == len(attributes):
            return attributes
        return self.rows.select(
            pl.coalesce(value_in(pl.col("attributes"), it) for it in names)
        ).to_series()

    def number(self, *names: str) -> pl.Series:
        """The first of these attributes that is a number above 0, or NULL."""
        numbers = (self.text(it).cast(pl.Float64, strict=False) for it in names)
        return first(*(where(it.is_finite() & (it > 0), it) for it in numbers))

    def flag(self, name: str) -> pl.Series:
        return self.text(name).str.to_lowercase().is_in(["true", "1"])


@dataclass(frozen=True)
class Caveat:
    """Why the work of some rows, or by default of all, is not exact."""

    basis: Basis
    reason: pl.Series | str
    applies: pl.Series | None = None


@dataclass(frozen=True, kw_only=True)
class Work:
    """A model's answer. A FLOP count that does not apply is 0; one that is not known is NULL."""

    traffic_bytes: Value
    matrix_flops: Value = 0.0
    vector_flops: Value = 0.0
    compute_dtype: Value = None
    vector_dtype: Value = None
    batch: Value = None
    m: Value = None
    n: Value = None
    k: Value = None
    collective: Value = None
    group_size: Value = None
    message_bytes: Value = None
    caveats: Sequence[Caveat] = ()


@dataclass(frozen=True, eq=False)
class Model:
    """A formula and the op types that it covers."""

    op_class: str
    formula: Callable[[Ops], Work]
    ops: str | Mapping[float, str]
    """Op types split by spaces, alone or under their FLOPs per element."""
    in_place: Mapping[int, int] = field(default_factory=dict)
    """For each output slot that is an input updated in place, that input's slot."""


_VECTOR_DTYPES = {
    **{it: it for it in ("float64", "float32", "float16", "bfloat16")},
    **dict.fromkeys(("tfloat32", "complex64"), "float32"),
    **dict.fromkeys(("bfloat8_b", "bfloat4_b"), "bfloat16"),
    "complex128": "float64",
}


def vector_dtype(dtype: pl.Series) -> pl.Series:
    """The float type in which vector units handle this dtype: narrow ones are widened first."""
    return dtype.replace_strict(_VECTOR_DTYPES, default="float16")
