"""Tensors seen as batches of matrices, and the product that two of them form."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from rooflake.tensors.columns import coalesce, holds, maximum, minimum, per_name, where
from rooflake.tensors.dtypes import canonical_dtype
from rooflake.tensors.operands import Tensor
from rooflake.work.model import OpContext

_NZ_ROWS = 16
_INT4_PER_WORD = 8


class _Sizes:
    def where(self, condition: pl.Series, otherwise: Self) -> Self:
        """Return these sizes where the condition holds, and the others elsewhere."""
        pairs = zip(vars(self).values(), vars(otherwise).values(), strict=True)
        return type(self)(*(where(condition, *pair) for pair in pairs))


@dataclass(frozen=True)
class Matrix(_Sizes):
    batch: pl.Series
    rows: pl.Series
    columns: pl.Series
    padding: pl.Series | float = 0.0
    """How much of either dimension may be padding."""

    def along(self, length: pl.Series, by_rows: bool) -> tuple[pl.Series, pl.Series]:
        """Return the dimension nearest to `length`, and the other. `by_rows` breaks a tie."""
        likely, other = (self.rows, self.columns) if by_rows else (self.columns, self.rows)
        turned = (other - length).abs() < (likely - length).abs()
        return where(turned, other, likely), where(turned, likely, other)


@dataclass(frozen=True)
class Product(_Sizes):
    """`batch` products of an m x k and a k x n matrix. NULL where the shapes form none."""

    batch: pl.Series
    m: pl.Series
    n: pl.Series
    k: pl.Series

    @property
    def flops(self) -> pl.Series:
        return 2 * self.batch * self.m * self.n * self.k

    def only(self, fits: pl.Series) -> Product:
        return Product(*(where(fits, size) for size in vars(self).values()))


def stated_dtype(ops: OpContext, operand: Tensor) -> pl.Series:
    """Return the dtype that the row says the op computes in, or else the operand's."""
    stated = per_name(ops.parameter("compute_dtype"), canonical_dtype, pl.String)
    return coalesce(stated, operand.dtype)


def quantised_dtype(tensor: Tensor) -> pl.Series:
    """Return the dtype of a quantised op's matrix, whose int32 elements hold int4 values."""
    return where(tensor.dtype == "int32", "int4", tensor.dtype)


def matrix(tensor: Tensor, quantised: bool = False) -> Matrix:
    """Return the last two dimensions, or what FRACTAL_NZ tiles hold. A vector is one row."""
    rows, columns = tensor.dim(-2).fill_null(1), tensor.dim(-1)
    padding: pl.Series | float = 0.0
    # Some rows say FRACTAL_NZ but print the plain shape.
    tiled = tensor.format.str.starts_with("FRACTAL_NZ") & (tensor.rank >= 4) & (rows == _NZ_ROWS)
    if tiled.any():
        padding = where(tiled, maximum(columns, _NZ_ROWS) - 1, 0.0)
        rows = where(tiled, tensor.dim(-3) * rows, rows)
        columns = where(tiled, tensor.dim(-4) * columns, columns)
    # An empty matrix hides its batch, and has no FLOPs whatever that is.
    found = Matrix((tensor.elements / (rows * columns)).fill_nan(1), rows, columns, padding)
    if not quantised:
        return found
    scale = where(tensor.dtype == "int32", _INT4_PER_WORD, 1)
    return replace(found, columns=columns * scale, padding=scale * padding)


def product(a: Matrix, b: Matrix, result: Matrix) -> Product:
    """Return the product of `a` and `b`, each transposed as the result's shape requires."""
    m, a_k = a.along(result.rows, by_rows=True)
    n, b_k = b.along(result.columns, by_rows=False)
    broadcasts = (result.batch % a.batch == 0) & (result.batch % b.batch == 0)
    fits = (
        _agree(m, result.rows, a.padding, result.padding)
        & _agree(n, result.columns, b.padding, result.padding)
        & _agree(a_k, b_k, a.padding, b.padding)
        & ((broadcasts & (result.batch <= a.batch * b.batch)) | (m * n * a_k == 0))
    )
    sizes = minimum(m, result.rows), minimum(n, result.columns), minimum(a_k, b_k)
    return Product(result.batch, *sizes).only(fits)


def implied_result(a: Matrix, b: Matrix, turn_a: pl.Series, turn_b: pl.Series) -> Matrix:
    """Return the result that a row lacks: by its transpose flags, else the first that fits."""

    def sums_with_b(length: pl.Series) -> pl.Series:
        return _agree(length, b.rows, a.padding, b.padding)

    turn_a = coalesce(turn_a, ~holds(sums_with_b(a.columns) | (a.columns == b.columns)))
    k = where(turn_a, a.rows, a.columns)
    turn_b = coalesce(turn_b, ~holds(sums_with_b(k)))
    m, n = where(turn_a, a.columns, a.rows), where(turn_b, b.rows, b.columns)
    return Matrix(maximum(a.batch, b.batch), m, n)


def _agree(
    one: pl.Series, other: pl.Series, padding: pl.Series | float, other_padding: pl.Series | float
) -> pl.Series:
    return (one - other <= padding) & (other - one <= other_padding)
