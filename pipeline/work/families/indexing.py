"""Ops that list a whole table or cache and touch only part of it."""

from rooflake.tensors.columns import maximum, minimum, where
from rooflake.tensors.operands import Tensor
from rooflake.work.model import Caveat, OpContext, Work


def gather(ops: OpContext, table: Tensor, result: Tensor) -> Work:
    """Read the indices, and as much of the table as is written."""
    read = table.bytes_of(result.elements)
    return Work(traffic_bytes=ops.tensor_bytes - table.bytes + read, compute_dtype=table.dtype)


def gather_and_reduce(ops: OpContext, table: Tensor, indices: Tensor, result: Tensor) -> Work:
    """Read one element or row of the table for each index."""
    read = table.bytes_of(maximum(indices.elements, result.elements))
    return Work(
        traffic_bytes=ops.tensor_bytes - table.bytes + read,
        compute_dtype=table.dtype,
        caveats=[Caveat("lower_bound", "each index is counted as reading one element")],
    )


def scatter(ops: OpContext, updates: tuple[Tensor, ...]) -> Work:
    """Read updates and indices, and write each update into its input that is updated in place."""
    traffic = ops.tensor_bytes
    for (target, listed), update in zip(ops.in_place, updates, strict=True):
        whole = target.bytes + where(listed.has_dimensions, listed.bytes, target.bytes)
        traffic += target.bytes_of(update.elements) - whole
    return Work(
        traffic_bytes=traffic,
        compute_dtype=updates[0].dtype,
        caveats=[Caveat("lower_bound", "only the updates are counted as written")],
    )


def table_gradient(ops: OpContext, gradient: Tensor, result: Tensor) -> Work:
    """Add rows into a table whose other rows another kernel has cleared."""
    return Work(
        traffic_bytes=ops.input_bytes + result.bytes_of(gradient.elements),
        compute_dtype=result.dtype,
        caveats=[Caveat("lower_bound", "only the touched rows are counted as written")],
    )


def cache_new_tokens(ops: OpContext, x: Tensor) -> Work:
    """Read the new tokens, and write them to a cache that may hold a byte for each element."""
    return Work(
        traffic_bytes=x.bytes + x.elements * minimum(x.element_bytes, 1),
        compute_dtype=x.dtype,
        caveats=[Caveat("lower_bound", "only the new tokens are counted, read and written once")],
    )


def load_pages(ops: OpContext, x: Tensor) -> Work:
    """Copy as many pages of the K and V pools as the outputs hold."""
    return Work(traffic_bytes=2 * ops.output_bytes, compute_dtype=x.dtype)
