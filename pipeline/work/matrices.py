"""Tensors seen as batches of matrices, and the product that two of them form."""

from dataclasses import dataclass, replace

import polars as pl

from rooflake.tensors.columns import first, holds, least, most, where
from rooflake.tensors.operands import Tensor

_NZ_ROWS = 16
_INT4_PER_WORD = 8


@dataclass(frozen=True)
class Matrix:
    batch: pl.Series
    rows: pl.Series
    columns: pl.Series
    padding: pl.Series | float = 0.0
    """How much of either dimension may be padding."""

    def along(self, length: pl.Series, by_rows: bool) -> tuple[pl.Series, pl.Series]:
        """Its dimension that is nearest to `length`, and the other one. `by_rows` breaks a tie."""
        likely, other = (self.rows, self.columns) if by_rows else (self.columns, self.rows)
        turned = (other - length).abs() < (likely - length).abs()
        return where(turned, other, likely), where(turned, likely, other)


@dataclass(frozen=True)
class Product:
    """`batch` products of an m x k and a k x n matrix. NULL where the shapes form none."""

    batch: pl.Series
    m: pl.Series
    n: pl.Series
    k: pl.Series

    @property
    def flops(self) -> pl.Series:
        return 2 * self.batch * self.m * self.n * self.k

    def only(self, fits: pl.Series) -> "Product":
        return Product(*(where(fits, it) for it in (self.batch, self.m, self.n, self.k)))


def is_packed(tensor: Tensor) -> pl.Series:
    """Quantised ops take no real int32 matrices: those hold int4 values."""
    return tensor.dtype == "int32"


def matrix(tensor: Tensor, packed: pl.Series | None = None) -> Matrix:
    """The last two dimensions, or the matrix that FRACTAL_NZ tiles hold. A vector is one row.

    Where `packed` holds, each 32-bit element is eight 4-bit ones along the last dimension.
    """
    rows, columns = tensor.dim(-2).fill_null(1), tensor.dim(-1)
    padding: pl.Series | float = 0.0
    # Some rows say FRACTAL_NZ but print the plain shape.
    tiled = tensor.format.str.starts_with("FRACTAL_NZ") & (tensor.rank >= 4) & (rows == _NZ_ROWS)
    if tiled.any():
        padding = where(tiled, most(columns, _NZ_ROWS) - 1, 0.0)
        rows = where(tiled, tensor.dim(-3) * rows, rows)
        columns = where(tiled, tensor.dim(-4) * columns, columns)
    # An empty matrix hides its batch, and has no FLOPs whatever that is.
    found = Matrix((tensor.elements / (rows * columns)).fill_nan(1), rows, columns, padding)
    if packed is None:
        return found
    scale = where(packed, _INT4_PER_WORD, 1)
    return replace(found, columns=columns * scale, padding=scale * padding)


def product(a: Matrix, b: Matrix, result: Matrix) -> Product:
    """Take m and n from the result, which settles the transposes that profilers leave out."""
    m, a_k = a.along(result.rows, by_rows=True)
    n, b_k = b.along(result.columns, by_rows=False)
    broadcasts = (result.batch % a.batch == 0) & (result.batch % b.batch == 0)
    fits = (
        _agree(m, result.rows, a.padding, result.padding)
        & _agree(n, result.columns, b.padding, result.padding)
        & _agree(a_k, b_k, a.padding, b.padding)
        & ((broadcasts & (result.batch <= a.batch * b.batch)) | (m * n * a_k == 0))
    )
    sizes = least(m, result.rows), least(n, result.columns), least(a_k, b_k)
    return Product(result.batch, *sizes).only(fits)


def implied_result(a: Matrix, b: Matrix, turn_a: pl.Series, turn_b: pl.Series) -> Matrix:
    """The result for a row that records none: by its transpose flags, else the first that fits."""

    def sums_with_b(length: pl.Series) -> pl.Series:
        return _agree(length, b.rows, a.padding, b.padding)

    turn_a = first(turn_a, ~holds(sums_with_b(a.columns) | (a.columns == b.columns)))
    k = where(turn_a, a.rows, a.columns)
    turn_b = first(turn_b, ~holds(sums_with_b(k)))
    m, n = where(turn_a, a.columns, a.rows), where(turn_b, b.rows, b.columns)
    return Matrix(most(a.batch, b.batch), m, n)


def _agree(
    one: pl.Series, other: pl.Series, padding: pl.Series | float, other_padding: pl.Series | float
) -> pl.Series:
    return (one - other <= padding) & (other - one <= other_padding)
