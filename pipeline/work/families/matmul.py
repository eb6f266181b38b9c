"""Dense matmuls of `a` by `b`: plain, batched, quantised, and fused with a collective."""

from dataclasses import replace

import polars as pl

from rooflake.tensors.columns import where
from rooflake.tensors.operands import Tensor
from rooflake.work.families.matrices import (
    Product,
    implied_result,
    matrix,
    product,
    quantised_dtype,
)
from rooflake.work.families.vector import vector_dtype
from rooflake.work.model import Caveat, OpContext, Work


def matmul(
    ops: OpContext, a: Tensor, b: Tensor, bias: Tensor, result: Tensor, *, quantised: bool = False
) -> Work:
    """FLOPs = 2 x batch x m x n x k. The result's shape tells which operands are transposed."""
    left, right, out = matrix(a, quantised), matrix(b, quantised), matrix(result)
    caveats = []
    if not result.has_dimensions.all():
        turn_a, turn_b = ops.parameter("transpose_a"), ops.parameter("transpose_b")
        out = out.where(result.has_dimensions, implied_result(left, right, turn_a, turn_b))
        ambiguous = ~result.has_dimensions & turn_a.is_null() & turn_b.is_null()
        ambiguous &= (left.rows == right.rows) & (left.columns == right.columns)
        ambiguous &= left.rows != left.columns
        caveats.append(Caveat("assumed", "B is taken to be the transposed one", ambiguous))
    # Where one B serves all of A, the result may group A's leading dimensions in another way.
    regrouped = (left.batch != out.batch) & (right.batch == 1)
    regrouped &= left.batch * left.rows == out.batch * out.rows
    if regrouped.any():
        left = replace(left, batch=out.batch, rows=out.rows).where(regrouped, left)
    work = _work(ops, a, b, bias, result, product(left, right, out))
    return replace(
        work, caveats=caveats, compute_dtype=quantised_dtype(a) if quantised else a.dtype
    )


def transposed_batch(ops: OpContext, a: Tensor, b: Tensor, bias: Tensor, result: Tensor) -> Work:
    """Multiply [m,b,k] or [b,m,k] by [b,k,n]: the batch axis of A and the result may be second."""
    right = matrix(b)
    k, n = right.along(a.dim(-1), by_rows=True)
    m = a.elements / (right.batch * k)
    fits = (a.dim(0) == right.batch) | (a.dim(1) == right.batch)
    fits &= (k == a.dim(-1)) & (~result.has_dimensions | (result.elements == right.batch * m * n))
    return _work(ops, a, b, bias, result, Product(right.batch, m, n, k).only(fits))


def all_gather_matmul(ops: OpContext, a: Tensor, b: Tensor, bias: Tensor, result: Tensor) -> Work:
    """Gather A and multiply. The result has every rank's rows, which tells the group's size."""
    share, out = matrix(a), matrix(result)
    ranks = _if_whole(out.rows / share.rows)
    sizes = product(replace(share, rows=share.rows * ranks), matrix(b), out)
    return _fused(_work(ops, a, b, bias, result, sizes), "all_gather", ranks, a.bytes)


def matmul_reduce_scatter(
    ops: OpContext, a: Tensor, b: Tensor, bias: Tensor, result: Tensor
) -> Work:
    """Multiply and scatter. The result has one rank's rows, which tells the group's size."""
    left, share = matrix(a), matrix(result)
    ranks = _if_whole(left.rows / share.rows)
    sizes = product(left, matrix(b), replace(share, rows=share.rows * ranks))
    work = _work(ops, a, b, bias, result, sizes)
    return _fused(work, "reduce_scatter", ranks, result.bytes * ranks)


def matmul_in_unknown_group(
    ops: OpContext, a: Tensor, b: Tensor, bias: Tensor, result: Tensor
) -> Work:
    """Count only the product, for a fused collective whose shapes do not tell the group's size."""
    left, right = matrix(a, quantised=True), matrix(b, quantised=True)
    k, n = right.along(left.columns, by_rows=True)
    sizes = Product(right.batch, left.batch * left.rows / right.batch, n, k).only(k == left.columns)
    caveat = Caveat("lower_bound", "the fused collective is not priced: its group is not recorded")
    work = _work(ops, a, b, bias, result, sizes)
    return replace(work, caveats=[caveat], compute_dtype=quantised_dtype(a))


def matmul_in_stated_group(
    ops: OpContext, a: Tensor, b: Tensor, bias: Tensor, result: Tensor
) -> Work:
    """Multiply this chip's rows of A by all of B, for a fused collective that the row sizes."""
    left, right = matrix(a), matrix(b)
    work = _work(ops, a, b, bias, result, Product(left.batch, left.rows, right.columns, right.rows))
    return replace(work, caveats=[Caveat("lower_bound", "only this chip's rows of A are counted")])


def latent_prolog(ops: OpContext, x: Tensor, weights: tuple[Tensor, ...], result: Tensor) -> Work:
    """FLOPs = 2 x tokens x weight elements, for the projections before latent attention (MLA)."""
    tokens, hidden = x.elements / x.dim(-1), x.dim(-1)
    elements = sum((weight.elements for weight in weights[1:]), weights[0].elements)
    # The weights may differ in dtype; the fastest one keeps this a lower bound.
    quantised = (weights[0].dtype == "int8") | (weights[1].dtype == "int8")
    return Work(
        # The caches are listed whole, and barely touched.
        traffic_bytes=sum((weight.bytes for weight in weights), x.bytes + result.bytes),
        matrix_flops=2 * tokens * elements,
        compute_dtype=where(quantised, "int8", weights[0].dtype),
        batch=1,
        m=tokens,
        n=elements / hidden,
        k=hidden,
        caveats=[Caveat("lower_bound", "only the projections are counted")],
    )


def _work(
    ops: OpContext, a: Tensor, b: Tensor, bias: Tensor, result: Tensor, sizes: Product
) -> Work:
    # A bias or a scale costs one vector FLOP for each result.
    has_epilogue = bias.has_dimensions | (ops.input_bytes > a.bytes + b.bytes)
    return Work(
        traffic_bytes=ops.tensor_bytes,
        matrix_flops=sizes.flops,
        vector_flops=where(has_epilogue, sizes.batch * sizes.m * sizes.n, 0.0),
        compute_dtype=a.dtype,
        vector_dtype=vector_dtype(result.dtype),
        **vars(sizes),
    )


def _if_whole(ratio: pl.Series) -> pl.Series:
    return where((ratio % 1 == 0) & (ratio >= 1), ratio)


def _fused(work: Work, collective: str, ranks: pl.Series, message_bytes: pl.Series) -> Work:
    kind, size = (where(ranks.is_not_null(), known) for known in (collective, message_bytes))
    return replace(work, collective=kind, group_size=ranks, message_bytes=size)
