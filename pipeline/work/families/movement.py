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
        TensorMove Identity IdentityN MemcpyAsync Transpose ConfusionTranspose TransData TransDataRNN
        Concat Pack Unpack Split SplitV Tile TileWithAxis BroadcastTo Expand RepeatInterleave
        Pad MirrorPad PadV3Grad PadV4Grad StridedSliceGrad Reverse ReverseSequence Roll Tril Triu
        DepthToSpace SpaceToDepth BatchToSpaceND SpaceToBatchND PixelShuffle Im2col Col2im Diag
        Reshape ReshapeView Permute Repeat Clone Halo Fold Tilize TilizeWithValPadding Untilize
        InterleavedToSharded ShardedToInterleaved ConvertToCHW ConvertToHWC
        NlpCreateHeads NLPCreateHeads NLPCreateHeadsDecode NLPCreateQKVHeadsDecode CreateQKVHeads
        NlpCreateHeadsSegformer NlpCreateHeadsVit NLPConcatHeads NLPConcatHeadsDecode ConcatenateHeads
        SplitFusedQKVAndSplitHeads
        """,
    ),
    Model(
        "data_movement",
        copy_part,
        """
        Slice StridedSlice AsStrided DiagPart Crop
        PaddedSlice InterleavedToShardedPartial UntilizeWithUnpadding Copy Move Reshard
        """,
    ),
    Model(
        "fill",
        fill,
        """
        Fill Fills ZerosLike OnesLike MemSet AtomicAddrClean DynamicAtomicAddrClean Range LinSpace Eye
        NLLLossGrad DropOutGenMask StatelessDropOutGenMask DSAGenBitMask DSAStatelessGenBitMask
        DSARandomUniform DSARandomNormal DSARandomTruncatedNormal RandomUniform RandomStandardNormal
        StatelessRandomUniform StatelessRandomNormal StatelessBernoulli StatelessRandperm
        Full FullLike FillRM Uniform Rand
        """,
    ),
)
