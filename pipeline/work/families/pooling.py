"""Pooling and resampling. Window sizes are not recorded, so each element is counted once."""

from rooflake.tensors.columns import maximum, where
from rooflake.tensors.operands import Tensor
from rooflake.work.families.vector import vector_work
from rooflake.work.model import OPTIONAL, Caveat, OpContext, Work


def max_pool(
    ops: OpContext,
    x: Tensor,
    result: Tensor,
    pooled: Tensor,
    argmax: Tensor,
    unread: Tensor = OPTIONAL,
) -> Work:
    """Move one argmax entry for each pooled element. A gradient lists an input that is `unread`."""
    # An argmax mask is listed far larger than it is.
    traffic = ops.tensor_bytes - unread.bytes - argmax.bytes + argmax.bytes_of(pooled.elements)
    is_cut = argmax.elements > pooled.elements
    caveat = Caveat("lower_bound", "one argmax entry per result is counted", is_cut)
    return vector_work(ops, maximum(x.elements, result.elements), traffic, caveat)


def average_pool_gradient(ops: OpContext, result: Tensor) -> Work:
    """Move every tensor but the forward input, which may be listed only for its shape."""
    # That input is as large as the result, and the incoming gradient is smaller.
    unread = where(ops.input_bytes > result.bytes, result.bytes, 0.0)
    return vector_work(ops, result.elements, ops.tensor_bytes - unread)


def resample(ops: OpContext, x: Tensor, result: Tensor) -> Work:
    """Read one point of the image `x` for each result, and never more than the image has."""
    traffic = ops.tensor_bytes - x.bytes + x.bytes_of(result.elements)
    return vector_work(ops, result.elements, traffic)
