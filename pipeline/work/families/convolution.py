"""Convolutions and their two gradients, as the matmul that each one amounts to."""

import polars as pl

from rooflake.tensors.columns import coalesce, minimum, where
from rooflake.tensors.operands import Tensor
from rooflake.work.families.matrices import Product
from rooflake.work.families.vector import vector_dtype
from rooflake.work.model import OPTIONAL, OpContext, Work


def convolution(
    ops: OpContext,
    x: Tensor,
    weights: Tensor,
    feature_map: Tensor,
    result: Tensor,
    bias: Tensor = OPTIONAL,
) -> Work:
    """FLOPs = 2 x output positions x weight elements, for any stride, dilation and groups.

    `feature_map` is the forward pass's output, or its gradient. `x` gives the dtype.
    """
    channels = _channels(feature_map)
    positions = feature_map.elements / channels
    sizes = Product(channels / channels, positions, channels, weights.elements / channels)
    tiled = weights.format.str.contains("FRACTAL|C1HW")
    fits = weights.has_dimensions & (tiled | (weights.elements % channels == 0))
    return _work(ops, sizes.only(fits), x, bias, result)


def flattened_convolution(
    ops: OpContext, x: Tensor, weights: Tensor, bias: Tensor, result: Tensor
) -> Work:
    """FLOPs = 2 x m x n x k, where the weights come as a [k,n] matrix and the result as [m,n]."""
    window = ops.size("kernel_h") * ops.size("kernel_w") * ops.size("in_channels")
    # Padding can make the weights' k too long.
    k, n = minimum(weights.dim(-2), window / ops.size("groups").fill_null(1)), result.dim(-1)
    return _work(ops, Product(n / n, result.elements / n, n, k), x, bias, result)


def _work(ops: OpContext, sizes: Product, x: Tensor, bias: Tensor, result: Tensor) -> Work:
    return Work(
        traffic_bytes=ops.tensor_bytes,
        matrix_flops=sizes.flops,
        vector_flops=where(bias.has_dimensions, result.elements, 0.0),
        compute_dtype=x.dtype,
        vector_dtype=vector_dtype(result.dtype),
        **vars(sizes),
    )


def _channels(image: Tensor) -> pl.Series:
    layout, last = image.format.str.extract("^([^:]*)"), image.dim(-1)
    return coalesce(
        where(layout.str.starts_with("NC1HWC0") & (image.rank == 5), image.dim(1) * last),
        where((layout == "NDC1HWC0") & (image.rank == 6), image.dim(2) * last),
        where(layout.is_in(["NHWC", "NDHWC", "NLC"]), last),
        image.dim(1),
    )
