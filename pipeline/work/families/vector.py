"""Ops on the vector units: elementwise, norms, softmax, reductions, sorts and optimiser steps."""

import polars as pl

from rooflake.tensors.columns import maximum, where
from rooflake.tensors.operands import Tensor
from rooflake.work.model import Caveat, OpContext, Work

_VECTOR_DTYPES = {
    **{dtype: dtype for dtype in ("float64", "float32", "float16", "bfloat16")},
    **dict.fromkeys(("tfloat32", "complex64"), "float32"),
    **dict.fromkeys(("bfloat8_b", "bfloat4_b"), "bfloat16"),
    "complex128": "float64",
}


def vector_dtype(dtype: pl.Series) -> pl.Series:
    """Return the float type in which vector units handle a dtype. Narrow ones are widened."""
    return dtype.replace_strict(_VECTOR_DTYPES, default="float16")


def vector_work(
    ops: OpContext, elements: pl.Series, traffic_bytes: pl.Series, *caveats: Caveat
) -> Work:
    """FLOPs = elements x the op type's FLOPs per element. Integer and boolean ops have none."""
    is_float = ops.dtype.str.contains("float|complex|fp4")
    return Work(
        traffic_bytes=traffic_bytes,
        vector_flops=where(is_float, elements * ops.flops_per_element, 0.0),
        compute_dtype=ops.dtype,
        vector_dtype=where(is_float, vector_dtype(ops.dtype)),
        caveats=caveats,
    )


def streaming(ops: OpContext, x: Tensor, result: Tensor) -> Work:
    """Move every tensor once, and compute on each element of the larger of `x` and `result`."""
    return vector_work(ops, maximum(x.elements, result.elements), ops.tensor_bytes)


def sort(ops: OpContext, x: Tensor, result: Tensor) -> Work:
    """Count one pass of a sort or top-k. The true number depends on the algorithm and the data."""
    caveat = Caveat("lower_bound", "one pass over the data is counted")
    return vector_work(ops, maximum(x.elements, result.elements), ops.tensor_bytes, caveat)


def foreach(ops: OpContext, x: Tensor) -> Work:
    """Apply one op to lists of tensors, of which `x` is the first."""
    # Without outputs it is not known where the first list ends.
    written = where(ops.output_bytes > 0, ops.output_bytes, x.bytes)
    return vector_work(ops, (written / x.element_bytes).fill_null(0), ops.tensor_bytes)


def rotate_by_table(ops: OpContext, positions: Tensor, query: Tensor, key: Tensor) -> Work:
    """Apply rotary embedding from a table for all positions, of which few rows are read."""
    return Work(
        traffic_bytes=positions.bytes + query.bytes + key.bytes + ops.output_bytes,
        vector_flops=ops.flops_per_element * (query.elements + key.elements),
        compute_dtype=query.dtype,
        vector_dtype=vector_dtype(query.dtype),
        caveats=[Caveat("lower_bound", "the rows read from the sine table are not counted")],
    )


def first_operand(ops: OpContext, x: Tensor) -> Work:
    """Read and write only `x`, for a hand-written kernel that lists whole buffers beside it."""
    caveat = Caveat("lower_bound", "only the first operand is counted, read and written once")
    return vector_work(ops, x.elements, 2 * x.bytes, caveat)
