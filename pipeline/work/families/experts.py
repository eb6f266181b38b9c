"""Grouped matmuls and whole expert layers. No row records how its tokens were routed."""

from functools import partial

import polars as pl

from rooflake.tensors.columns import first, least, most, per_name, where
from rooflake.tensors.dtypes import canonical_dtype
from rooflake.tensors.operands import Tensor
from rooflake.work.matrices import Matrix, Product, is_packed, matrix
from rooflake.work.model import Caveat, Model, Ops, Work

_FEWEST_EXPERTS = "tokens per expert are not recorded: the fewest experts' weights are read"


def grouped(ops: Ops, gated: bool = False) -> Work:
    """x [m,k] by weights [experts,k,n]. A gated op writes half of the n columns it computes."""
    x, weights, output = ops.inputs[0], ops.inputs[1], ops.outputs[0]
    a, b = matrix(x, is_packed(x)), _weights(weights)
    # The weights' gradient sums over the tokens instead, and writes every expert.
    gradient = (weights.rank == 2) & (output.rank == 3) & (x.rank == 2)
    k, n = b.along(a.columns, by_rows=True)
    written = output.dim(-1) * (2 if gated else 1)
    fits = (k - a.columns).is_between(0, b.padding)
    fits &= (n - written).is_between(0, b.padding).fill_null(value=True)
    forward = Product(a.batch, a.rows, least(n, written), a.columns).only(fits)
    summed, m = a.along(b.rows, by_rows=True)
    backward = Product(a.batch, m, b.columns, summed).only(summed == b.rows)
    sizes = Product(
        *(where(gradient, getattr(backward, it), getattr(forward, it)) for it in vars(forward))
    )
    active = least(b.batch, 1, a.rows)
    return Work(
        traffic_bytes=x.bytes + weights.bytes * active / most(b.batch, 1) + ops.outputs.bytes,
        matrix_flops=sizes.flops,
        compute_dtype=where(is_packed(x), "int4", x.dtype),
        **vars(sizes),
        caveats=[Caveat("lower_bound", _FEWEST_EXPERTS, ~gradient)],
    )


def layer(ops: Ops) -> Work:
    """One rank's share of an expert layer whose `topk` and `ep` are stated."""
    x, ranks = ops.inputs[0], ops.number("ep").fill_null(1)
    per_token = ops.number("topk").fill_null(1) / ranks
    stated = per_name(ops.text("compute_dtype"), canonical_dtype, pl.String)
    return _layer_work(ops, per_token, ranks, first(stated, x.dtype))


def dispatched_layer(ops: Ops) -> Work:
    """Dispatch, both projections and combine. Each rank receives about as many rows as it sends."""
    up = ops.inputs[1]
    # The activations are quantised to int8 on the way, if the weights are integers.
    dtype = where(up.dtype.is_in(["int8", "int4", "int32"]), "int8", ops.inputs[0].dtype)
    caveat = Caveat("lower_bound", "the exchange is not priced: its group is not recorded")
    per_token = ops.inputs[3].dim(-1).fill_null(1)
    # On enough ranks, each holds just one of a token's experts.
    ranks = first(ops.number("ep_size", "ep"), per_token)
    return _layer_work(ops, per_token, ranks, dtype, caveat, active=(per_token / ranks).ceil())


def feed_forward(ops: Ops) -> Work:
    """Two projections, for one expert or several. Each row of x goes through one."""
    x = ops.inputs[0]
    once = x.present.cast(pl.Float64)
    return _layer_work(ops, once, once, x.dtype)


def _layer_work(
    ops: Ops,
    per_token: pl.Series,
    ranks: pl.Series,
    dtype: pl.Series,
    *caveats: Caveat,
    active: pl.Series | None = None,
) -> Work:
    """`per_token` is how many of a token's experts this rank runs, on average over the ranks."""
    x, up, down = ops.inputs[0], ops.inputs[1], ops.inputs[2]
    first_weights, second_weights = _weights(up), _weights(down)
    experts, hidden = first_weights.batch, x.dim(-1)
    rows = x.elements / hidden * per_token
    along_hidden, width = first_weights.along(hidden, by_rows=False)
    columns = width + second_weights.along(hidden, by_rows=True)[1]
    active = least(per_token.ceil() if active is None else active, experts)
    fits = (along_hidden - hidden).is_between(0, first_weights.padding)
    sizes = Product(active, rows / active, columns, hidden).only(fits)
    return Work(
        traffic_bytes=x.bytes / ranks
        + (up.bytes + down.bytes) * active / experts
        + ops.outputs.bytes,
        matrix_flops=sizes.flops,
        compute_dtype=dtype,
        **vars(sizes),
        caveats=[
            Caveat("lower_bound", _FEWEST_EXPERTS, (active < experts) | (ranks > 1)),
            *caveats,
        ],
    )


def _weights(tensor: Tensor) -> Matrix:
    return matrix(tensor, is_packed(tensor))


MODELS = (
    Model(
        "matmul",
        grouped,
        """
        AlltoAllvGroupedMatMul GroupedMatmul GroupedMatMulAlltoAllv GroupedMatmulFinalizeRouting
        QuantGroupedMatmulDequant
        """,
    ),
    Model("matmul", grouped, "GroupedMatmulAdd", in_place={0: 3}),
    Model(
        "matmul",
        partial(grouped, gated=True),
        "GroupedMatmulSwigluQuant GroupedMatmulSwigluQuantWeightNzTensorList",
    ),
    Model("moe", layer, "MoE"),
    Model("moe", dispatched_layer, "DispatchFFNCombine DispatchFFNCombineBF16"),
    Model("moe", feed_forward, "FFN"),
)
