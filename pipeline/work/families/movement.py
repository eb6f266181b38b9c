"""Ops that only move bytes: copies, layout changes, slices, fills and exchanges between ranks."""

from rooflake.tensors.columns import where
from rooflake.tensors.operands import Tensor
from rooflake.work.model import Caveat, OpContext, Work

NO_LINK_TIME = Caveat("lower_bound", "the exchange is not priced: its group is not recorded")


def move(ops: OpContext, x: Tensor) -> Work:
    """Read every input and write every output once."""
    return Work(traffic_bytes=ops.tensor_bytes, compute_dtype=x.dtype)


def copy_part(ops: OpContext, x: Tensor, result: Tensor) -> Work:
    """Read as much of `x` as is written. Other inputs are bounds, or the destination."""
    return Work(traffic_bytes=x.bytes_of(result.elements) + ops.output_bytes, compute_dtype=x.dtype)


def fill(ops: OpContext, x: Tensor, result: Tensor) -> Work:
    """Write the outputs, or `x` if none is listed. An input only gives the shape."""
    written = where(ops.lists_outputs, ops.output_bytes, x.bytes)
    return Work(traffic_bytes=written, compute_dtype=result.dtype)


def collective(ops: OpContext, x: Tensor, result: Tensor) -> Work:
    """Read the message and write the result. Any other tensor is scratch space."""
    return Work(traffic_bytes=x.bytes + result.bytes, compute_dtype=x.dtype)


def dispatch_tokens(ops: OpContext, x: Tensor, expert_ids: Tensor) -> Work:
    """Read the tokens that go to experts. The output is a worst-case buffer, so is not counted."""
    return Work(traffic_bytes=x.bytes + expert_ids.bytes, caveats=[NO_LINK_TIME])


def combine_tokens(ops: OpContext, expert_ids: Tensor) -> Work:
    """Write the tokens that come back. The input is a worst-case buffer, so is not counted."""
    return Work(traffic_bytes=expert_ids.bytes + ops.output_bytes, caveats=[NO_LINK_TIME])


def unknown(ops: OpContext) -> Work:
    """Move every tensor once, for an op that no family covers. Its FLOPs are not known."""
    return Work(
        traffic_bytes=ops.tensor_bytes,
        matrix_flops=None,
        vector_flops=None,
        caveats=[Caveat("lower_bound", "no model for this op: its tensors are moved once")],
    )
