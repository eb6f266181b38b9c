"""Grouped matmuls and whole expert layers. No row records how its tokens were routed."""

from dataclasses import replace

import polars as pl

from rooflake.tensors.columns import coalesce, maximum, minimum, where
from rooflake.tensors.operands import Tensor
from rooflake.work.families.matrices import Product, matrix, quantised_dtype, stated_dtype
from rooflake.work.families.movement import NO_LINK_TIME
from rooflake.work.model import Caveat, OpContext, Work

_FEWEST_EXPERTS = "tokens per expert are not recorded: the fewest experts' weights are read"


def grouped_matmul(
    ops: OpContext, x: Tensor, weights: Tensor, result: Tensor, *, gated: bool = False
) -> Work:
    """Multiply x [m,k] by weights [experts,k,n]. A gated op writes half of its n columns."""
    a, b = matrix(x, quantised=True), matrix(weights, quantised=True)
    k, n = b.along(a.columns, by_rows=True)
    written = result.dim(-1) * (2 if gated else 1)
    fits = (k - a.columns).is_between(0, b.padding)
    fits &= (n - written).is_between(0, b.padding).fill_null(value=True)
    forward = Product(a.batch, a.rows, minimum(n, written), a.columns).only(fits)
    # The weights' gradient sums over the tokens instead, and writes every expert.
    is_gradient = (weights.rank == 2) & (result.rank == 3) & (x.rank == 2)
    summed, m = a.along(b.rows, by_rows=True)
    backward = Product(a.batch, m, b.columns, summed).only(summed == b.rows)
    sizes = backward.where(is_gradient, forward)
    active = minimum(b.batch, 1, a.rows)
    return Work(
        traffic_bytes=x.bytes + weights.bytes * active / maximum(b.batch, 1) + ops.output_bytes,
        matrix_flops=sizes.flops,
        compute_dtype=quantised_dtype(x),
        **vars(sizes),
        caveats=[Caveat("lower_bound", _FEWEST_EXPERTS, ~is_gradient)],
    )


def expert_layer(ops: OpContext, x: Tensor, up: Tensor, down: Tensor) -> Work:
    """Count one rank's share of a layer whose `topk` and `ep` are stated."""
    ranks = ops.size("ep").fill_null(1)
    per_token = ops.size("topk").fill_null(1) / ranks
    work = _layer(ops, x, up, down, per_token, ranks, fewest_experts=per_token.ceil())
    return replace(work, compute_dtype=stated_dtype(ops, x))


def dispatched_layer(
    ops: OpContext, x: Tensor, up: Tensor, down: Tensor, expert_ids: Tensor
) -> Work:
    """Count dispatch, both projections and combine, if a rank gets as many rows as it sends."""
    per_token = expert_ids.dim(-1).fill_null(1)
    # On enough ranks, each holds just one of a token's experts.
    ranks = coalesce(ops.size("ep"), per_token)
    work = _layer(ops, x, up, down, per_token, ranks, fewest_experts=(per_token / ranks).ceil())
    # The activations are quantised to int8 on the way, if the weights are integers.
    dtype = where(up.dtype.is_in(["int8", "int4", "int32"]), "int8", x.dtype)
    return replace(work, compute_dtype=dtype, caveats=[*work.caveats, NO_LINK_TIME])


def feed_forward(ops: OpContext, x: Tensor, up: Tensor, down: Tensor) -> Work:
    """Count two projections, in which each row of `x` goes through one expert."""
    one = x.has_dimensions.cast(pl.Float64)
    return _layer(ops, x, up, down, per_token=one, ranks=one, fewest_experts=one)


def _layer(
    ops: OpContext,
    x: Tensor,
    up: Tensor,
    down: Tensor,
    per_token: pl.Series,
    ranks: pl.Series,
    fewest_experts: pl.Series,
) -> Work:
    """Count a layer in which this rank runs `per_token` of each token's experts, on average."""
    up_weights, down_weights = matrix(up, quantised=True), matrix(down, quantised=True)
    experts, hidden = up_weights.batch, x.dim(-1)
    rows = x.elements / hidden * per_token
    along_hidden, width = up_weights.along(hidden, by_rows=False)
    columns = width + down_weights.along(hidden, by_rows=True)[1]
    active = minimum(fewest_experts, experts)
    fits = (along_hidden - hidden).is_between(0, up_weights.padding)
    sizes = Product(active, rows / active, columns, hidden).only(fits)
    weight_bytes = (up.bytes + down.bytes) * active / experts
    return Work(
        traffic_bytes=x.bytes / ranks + weight_bytes + ops.output_bytes,
        matrix_flops=sizes.flops,
        compute_dtype=x.dtype,
        **vars(sizes),
        caveats=[Caveat("lower_bound", _FEWEST_EXPERTS, (active < experts) | (ranks > 1))],
    )
