"""The formula that all vector families share: so many FLOPs an element, each tensor moved once."""

import polars as pl

from rooflake.tensors.columns import most, where
from rooflake.work.model import Caveat, Ops, Work, vector_dtype


def vector_work(ops: Ops, elements: pl.Series, traffic_bytes: pl.Series, *caveats: Caveat) -> Work:
    """Work in the first operand's dtype. Integer and boolean ops have no FLOPs."""
    dtype = where(ops.inputs.count > 0, ops.inputs[0].dtype, ops.outputs[0].dtype)
    is_float = dtype.str.contains("float|complex|fp4")
    return Work(
        traffic_bytes=traffic_bytes,
        vector_flops=where(is_float, elements * ops.flops_per_element, 0.0),
        compute_dtype=dtype,
        vector_dtype=where(is_float, vector_dtype(dtype)),
        caveats=caveats,
    )


def main_elements(ops: Ops) -> pl.Series:
    """Elements of the first input or first output, whichever has more."""
    return most(ops.inputs[0].elements, ops.outputs[0].elements)


def streaming(ops: Ops) -> Work:
    return vector_work(ops, main_elements(ops), ops.tensor_bytes)
