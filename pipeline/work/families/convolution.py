"""Convolutions and their two gradients, as the matmul that each one amounts to."""

from functools import partial

import polars as pl

from rooflake.tensors.columns import first, least, where
from rooflake.tensors.operands import Tensor
from rooflake.work.matrices import Product
from rooflake.work.model import Model, Ops, Work, vector_dtype

RESULT = -1
"""Stands for the op's output where a table names an input slot."""


def convolution(ops: Ops, weights: int, image: int, bias: int | None = None) -> Work:
    """Each position of `image`, the forward result or its gradient, meets every weight once.

    That holds for any stride, dilation and number of groups, none of which a row records.
    """
    kernel, result = (ops.outputs[0] if it == RESULT else ops.inputs[it] for it in (weights, image))
    channels = _channels(result)
    tiled = kernel.format.str.contains("FRACTAL|C1HW")
    sizes = Product(
        channels / channels, result.elements / channels, channels, kernel.elements / channels
    )
    fits = kernel.present & (tiled | (kernel.elements % channels == 0))
    dtype = (ops.inputs[0] if image == RESULT else result).dtype
    return _work(ops, sizes.only(fits), dtype, ops.inputs[bias])


def flattened(ops: Ops) -> Work:
    """Weights come as a [k,n] matrix and the result as [m,n]. Padding can make k too long."""
    kernel, result = ops.inputs[1], ops.outputs[0]
    window = ops.number("kernel_h") * ops.number("kernel_w") * ops.number("in_channels")
    k = least(kernel.dim(-2), window / ops.number("groups").fill_null(1))
    n = result.dim(-1)
    return _work(ops, Product(n / n, result.elements / n, n, k), ops.inputs[0].dtype, ops.inputs[2])


def _work(ops: Ops, sizes: Product, dtype: pl.Series, bias: Tensor) -> Work:
    return Work(
        traffic_bytes=ops.tensor_bytes,
        matrix_flops=sizes.flops,
        vector_flops=where(bias.present, ops.outputs[0].elements, 0.0),
        compute_dtype=dtype,
        vector_dtype=vector_dtype(ops.outputs[0].dtype),
        **vars(sizes),
    )


def _channels(image: Tensor) -> pl.Series:
    layout, last = image.format.str.extract("^([^:]*)"), image.dim(-1)
    return first(
        where(layout.str.starts_with("NC1HWC0") & (image.rank == 5), image.dim(1) * last),
        where((layout == "NDC1HWC0") & (image.rank == 6), image.dim(2) * last),
        where(layout.is_in(["NHWC", "NDHWC", "NLC"]), last),
        image.dim(1),
    )


def _model(ops: str, weights: int, image: int, bias: int | None = None) -> Model:
    return Model("convolution", partial(convolution, weights=weights, image=image, bias=bias), ops)


# A name that ends in D takes its size as an attribute, so its other inputs move up a slot.
MODELS = (
    _model("Conv2D Conv3D DepthwiseConv2D ExtendConv2D", weights=1, image=RESULT, bias=2),
    _model("QuantConv2D QuantConv3D DeformableConv2d", weights=1, image=RESULT, bias=3),
    _model("Conv2DBackpropInput Conv3DBackpropInput DepthwiseConv2DBackpropInput", 1, 2),
    _model("Conv2DBackpropInputD Conv3DBackpropInputD DepthwiseConv2DBackpropInputD", 0, 1),
    _model("Conv2DBackpropFilter Conv3DBackpropFilter DepthwiseConv2DBackpropFilter", RESULT, 2),
    _model("Conv2DBackpropFilterD Conv3DBackpropFilterD DepthwiseConv2DBackpropFilterD", RESULT, 1),
    _model("Conv2DTranspose Conv3DTranspose ExtendConvTranspose", weights=2, image=1, bias=3),
    _model("Conv2DTransposeD Conv3DTransposeD Deconvolution", weights=1, image=0, bias=2),
    Model("convolution", flattened, "Conv2d"),
)
