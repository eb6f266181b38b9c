"""Copies, layout changes, slices and fills. They have no FLOPs."""

from rooflake.tensors.columns import where
from rooflake.work.model import Model, Ops, Work


def move(ops: Ops) -> Work:
    return Work(traffic_bytes=ops.tensor_bytes, compute_dtype=ops.inputs[0].dtype)


def copy_part(ops: Ops) -> Work:
    """Read as much of the first input as is written. Other inputs are bounds or the destination."""
    source = ops.inputs[0]
    read = source.part(ops.outputs[0].elements)
    return Work(traffic_bytes=read + ops.outputs.bytes, compute_dtype=source.dtype)


def fill(ops: Ops) -> Work:
    """Only write. An input gives the shape; it is what is filled if no output is listed."""
    written = where(ops.outputs.count > 0, ops.outputs.bytes, ops.inputs[0].bytes)
    return Work(traffic_bytes=written, compute_dtype=ops.outputs[0].dtype)


MODELS = (
    Model(
        "data_movement",
        move,
        """
        BatchToSpaceND BroadcastTo Clone Col2im Concat ConcatenateHeads ConfusionTranspose
        ConvertToCHW ConvertToHWC CreateQKVHeads DepthToSpace Diag Expand Fold Halo Identity
        IdentityN Im2col InterleavedToSharded MemcpyAsync MirrorPad NLPConcatHeads
        NLPConcatHeadsDecode NlpCreateHeads NLPCreateHeads NLPCreateHeadsDecode
        NlpCreateHeadsSegformer NlpCreateHeadsVit NLPCreateQKVHeadsDecode Pack Pad PadV3Grad
        PadV4Grad Permute PixelShuffle Repeat RepeatInterleave Reshape ReshapeView Reverse
        ReverseSequence Roll ShardedToInterleaved SpaceToBatchND SpaceToDepth Split
        SplitFusedQKVAndSplitHeads SplitV StridedSliceGrad TensorMove Tile TileWithAxis Tilize
        TilizeWithValPadding TransData TransDataRNN Transpose Tril Triu Unpack Untilize
        """,
    ),
    Model(
        "data_movement",
        copy_part,
        """
        AsStrided Copy Crop DiagPart InterleavedToShardedPartial Move PaddedSlice Reshard Slice
        StridedSlice UntilizeWithUnpadding
        """,
    ),
    Model(
        "fill",
        fill,
        """
        AtomicAddrClean DropOutGenMask DSAGenBitMask DSARandomNormal DSARandomTruncatedNormal
        DSARandomUniform DSAStatelessGenBitMask DynamicAtomicAddrClean Eye Fill FillRM Fills Full
        FullLike LinSpace MemSet NLLLossGrad OnesLike Rand RandomStandardNormal RandomUniform Range
        StatelessBernoulli StatelessDropOutGenMask StatelessRandomNormal StatelessRandomUniform
        StatelessRandperm Uniform ZerosLike
        """,
    ),
)
