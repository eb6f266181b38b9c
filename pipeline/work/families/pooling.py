"""Pooling and resampling. Window sizes are not recorded, so each element is counted once."""

import polars as pl

from rooflake.tensors.columns import where
from rooflake.tensors.operands import Tensor
from rooflake.work.model import Caveat, Model, Ops, Work
from rooflake.work.vector import main_elements, streaming, vector_work


def max_pool(ops: Ops) -> Work:
    return _with_argmax(ops, pooled=ops.outputs[0], argmax=ops.outputs[1])


def max_pool_gradient(ops: Ops) -> Work:
    """The forward input is listed for its shape; the argmax stands in for its values."""
    return _with_argmax(ops, pooled=ops.inputs[1], argmax=ops.inputs[2], unread=ops.inputs[0].bytes)


def average_pool_gradient(ops: Ops) -> Work:
    """The forward input may be listed for its shape, in either slot. The gradient is smaller."""
    result = ops.outputs[0]
    unread = where(ops.inputs.bytes > result.bytes, result.bytes, 0.0)
    return vector_work(ops, result.elements, ops.tensor_bytes - unread)


def sample(ops: Ops) -> Work:
    """Read the points that a grid names; never more than the image has."""
    image, result = ops.inputs[0], ops.outputs[0]
    traffic = ops.tensor_bytes - image.bytes + image.part(result.elements)
    return vector_work(ops, result.elements, traffic)


def _with_argmax(ops: Ops, pooled: Tensor, argmax: Tensor, unread: pl.Series | float = 0.0) -> Work:
    """An argmax mask is listed far larger than it is: at most one entry per result is moved."""
    traffic = ops.tensor_bytes - unread - argmax.bytes + argmax.part(pooled.elements)
    caveat = Caveat(
        "lower_bound", "one argmax entry per result is counted", argmax.elements > pooled.elements
    )
    return vector_work(ops, main_elements(ops), traffic, caveat)


MODELS = (
    Model(
        "pooling",
        streaming,
        {
            1: """
                AdaptiveAvgPool2d AdaptiveAvgPool3d AvgPool AvgPool1D AvgPool3D AvgPoolUpdate
                GlobalAveragePool GlobalLpPool GridSampler2DGrad GridSampler3DGrad MaxPool MaxPool3D
                MaxPool3DGrad MaxPoolGrad MaxPoolV3Grad Pool2D Pooling ResizeBilinearV2Grad
                ResizeGrad ResizeNearestNeighborV2Grad UpsampleBicubic2dGrad UpsampleBilinear2dGrad
                UpsampleNearest2dGrad UpsampleNearest3dGrad UpsampleTrilinear3dBackward
            """
        },
    ),
    Model(
        "pooling",
        max_pool,
        {1: "MaxPoolWithArgmax MaxPool3DWithArgmax AdaptiveMaxPool2d AdaptiveMaxPool3d"},
    ),
    Model(
        "pooling",
        max_pool_gradient,
        {1: "MaxPoolGradWithArgmax MaxPool3DGradWithArgmax AdaptiveMaxPool3DGrad"},
    ),
    Model(
        "pooling",
        average_pool_gradient,
        {
            1: """
                AdaptiveAvgPool2dGrad AdaptiveAvgPool3dGrad AvgPool3DGrad AvgPoolGrad AvgPoolV2Grad
            """
        },
    ),
    Model(
        "pooling",
        sample,
        {
            0: """
                ResizeNearestNeighbor UpsampleNearest UpsampleNearest3d UpSample Upsample Downsample
            """,
            1: """
                GridSample GridSampler2D GridSampler3D Resize ResizeBilinear ROIAlign
                RoiAlignRotated UpsampleBicubic2d UpsampleBilinear2d UpsampleLinear1d
                UpsampleTrilinear3d
            """,
        },
    ),
)
