"""Dense matmuls: plain, batched, quantised, and fused with a collective."""

from dataclasses import replace
from functools import partial

import polars as pl

from rooflake.tensors.columns import where
from rooflake.work.matrices import Matrix, Product, implied_result, is_packed, matrix, product
from rooflake.work.model import Caveat, Model, Ops, Work, vector_dtype


def matmul_work(ops: Ops, sizes: Product, *caveats: Caveat, quantised: bool = False) -> Work:
    """2mnk in the activation's dtype, and one vector FLOP a result if there is a bias or scale."""
    a, b = ops.inputs[0], ops.inputs[1]
    has_epilogue = ops.inputs.bytes > a.bytes + b.bytes
    if (ops.inputs.count > 2).any():
        has_epilogue |= ops.inputs[2].present
    return Work(
        traffic_bytes=ops.tensor_bytes,
        matrix_flops=sizes.flops,
        vector_flops=where(has_epilogue, sizes.batch * sizes.m * sizes.n, 0.0),
        compute_dtype=where(is_packed(a), "int4", a.dtype) if quantised else a.dtype,
        vector_dtype=vector_dtype(ops.outputs[0].dtype),
        batch=sizes.batch,
        m=sizes.m,
        n=sizes.n,
        k=sizes.k,
        caveats=caveats,
    )


def matmul(ops: Ops, quantised: bool = False) -> Work:
    a, b = _factors(ops, quantised)
    output = ops.outputs[0]
    result = matrix(output)
    caveats = []
    if not output.present.all():
        turn_a, turn_b = ops.flag("transpose_a"), ops.flag("transpose_b")
        result = _choose(output.present, result, implied_result(a, b, turn_a, turn_b))
        ambiguous = ~output.present & turn_a.is_null() & turn_b.is_null() & (a.rows == b.rows)
        ambiguous &= (a.rows != a.columns) & (a.columns == b.columns)
        caveats.append(Caveat("assumed", "B is taken to be the transposed one", ambiguous))
    return matmul_work(ops, product(_like(a, b, result), b, result), *caveats, quantised=quantised)


def transposed_batch(ops: Ops) -> Work:
    """[m,b,k] or [b,m,k] by [b,k,n]: the batch axis of A and of the result may be second."""
    a, b, output = ops.inputs[0], matrix(ops.inputs[1]), ops.outputs[0]
    k, n = b.along(a.dim(-1), by_rows=True)
    m = a.elements / (b.batch * k)
    fits = (a.dim(0) == b.batch) | (a.dim(1) == b.batch)
    fits &= (k == a.dim(-1)) & (~output.present | (output.elements == b.batch * m * n))
    return matmul_work(ops, Product(b.batch, m, n, k).only(fits))


def all_gather_matmul(ops: Ops) -> Work:
    """The result has the rows of every rank's A, which tells the group's size."""
    (a, b), result = _factors(ops), matrix(ops.outputs[0])
    ranks = _whole(result.rows / a.rows)
    sizes = product(replace(a, rows=a.rows * ranks), b, result)
    return _fused(matmul_work(ops, sizes), "all_gather", ranks, ops.inputs[0].bytes)


def matmul_reduce_scatter(ops: Ops) -> Work:
    """The result is one rank's share of the rows, which tells the group's size."""
    (a, b), share = _factors(ops), matrix(ops.outputs[0])
    ranks = _whole(a.rows / share.rows)
    sizes = product(a, b, replace(share, rows=share.rows * ranks))
    return _fused(matmul_work(ops, sizes), "reduce_scatter", ranks, ops.outputs[0].bytes * ranks)


def matmul_and_exchange(ops: Ops) -> Work:
    """The shapes do not tell the group's size, so only the product of A and B is counted."""
    a, b = _factors(ops, quantised=True)
    k, n = b.along(a.columns, by_rows=True)
    sizes = Product(b.batch, a.batch * a.rows / b.batch, n, k).only(k == a.columns)
    caveat = Caveat("lower_bound", "the fused collective is not priced: its group is not recorded")
    return matmul_work(ops, sizes, caveat, quantised=True)


def matmul_beside_collective(ops: Ops) -> Work:
    """The reader sizes the collective. Whichever axis it joins, each row of A meets all of B."""
    a, b = _factors(ops)
    caveat = Caveat("lower_bound", "only this chip's rows of A are counted")
    return matmul_work(ops, Product(a.batch, a.rows, b.columns, b.rows), caveat)


def _factors(ops: Ops, quantised: bool = False) -> tuple[Matrix, Matrix]:
    a, b = (
        matrix(it, is_packed(it) if quantised else None) for it in (ops.inputs[0], ops.inputs[1])
    )
    return a, b


def _like(a: Matrix, b: Matrix, result: Matrix) -> Matrix:
    """A with its leading dimensions grouped as the result's are, where one B serves them all."""
    regrouped = (a.batch != result.batch) & (b.batch == 1)
    regrouped &= a.batch * a.rows == result.batch * result.rows
    if not regrouped.any():
        return a
    return _choose(regrouped, replace(a, batch=result.batch, rows=result.rows), a)


def _choose(condition: pl.Series, then: Matrix, otherwise: Matrix) -> Matrix:
    pairs = zip(vars(then).values(), vars(otherwise).values(), strict=True)
    return Matrix(*(where(condition, *pair) for pair in pairs))


def _whole(ratio: pl.Series) -> pl.Series:
    return where((ratio % 1 == 0) & (ratio >= 1), ratio)


def _fused(work: Work, collective: str, ranks: pl.Series, message_bytes: pl.Series) -> Work:
    known = ranks.is_not_null()
    return replace(
        work,
        collective=where(known, collective),
        group_size=ranks,
        message_bytes=where(known, message_bytes),
    )


MODELS = (
    Model(
        "matmul",
        matmul,
        """
        BatchMatMul BatchMatMulNd FullyConnection FusedMatMul Gemm GEMM MatMul Matmul
        MatMulBf16Kernel MatMulCommon MorehMatmul PpMatMulBf16Kernel PpMatMulF16Kernel
        PpMatMulF16NzKernel
        """,
    ),
    Model(
        "matmul",
        partial(matmul, quantised=True),
        """
        DualLevelQuantBatchMatmul FusedQuantMatMul PpMatMulI8Bf16Kernel PpMatMulI8Kernel
        PpMatMulI8NzKernel QuantBatchMatmul QuantMatmul QuantMatmulDequant WeightQuantBatchMatmul
        """,
    ),
    Model(
        "matmul",
        transposed_batch,
        "TransposeBatchMatMul TransposeQuantBatchMatMul batch_matmul_transpose",
    ),
    Model("matmul", partial(matmul, quantised=True), "QuantBatchMatmulInplaceAdd", in_place={0: 3}),
    Model("matmul", all_gather_matmul, "AllGatherMatmul"),
    Model("matmul", matmul_reduce_scatter, "MatmulReduceScatter"),
    Model(
        "matmul",
        matmul_beside_collective,
        "AllGatherMatmulAsync AllGatherMinimalMatmulAsync MatmulReduceScatterAsync",
    ),
    Model(
        "matmul",
        matmul_and_exchange,
        """
        AlltoAllAllGatherBatchMatMul BatchMatMulReduceScatterAlltoAll MatmulAllReduce
        MatmulAllReduceAddRmsNorm MatmulAlltoAll
        """,
    ),
    Model("matmul", matmul_and_exchange, "InplaceMatmulAllReduceAddRmsNorm", in_place={0: 3}),
)
