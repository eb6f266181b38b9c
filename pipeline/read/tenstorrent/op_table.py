"""Which formula each of tt-metal's op types follows, and the slots in which it lists operands."""

from functools import partial

from rooflake.work.families import attention, indexing, matmul, movement, pooling, vector
from rooflake.work.families.convolution import flattened_convolution
from rooflake.work.model import Model
from rooflake.work.op_table import OpTable

_ASYNC_MATMULS = "AllGatherMatmulAsync AllGatherMinimalMatmulAsync MatmulReduceScatterAsync"
_PREFILL = "ScaledDotProductAttention SDPA JointSDPA RingJointSDPA RingDistributedSDPA"
_DECODE = "ScaledDotProductAttentionDecode SdpaDecode SDPADecode"
# A number is the FLOPs for each element.
_ELEMENTWISE = {
    1: "Bcast Binary BinaryNg EltwiseBinaryBroadcast Ternary Typecast Unary UnaryNg Where",
    2: "Dropout",
    3: "RotaryEmbedding RotaryEmbeddingLlama RotaryEmbeddingLlamaFusedQK",
}
_NORMS = {
    2: "LayerNormPreAllGather RMSNormPreAllGather",
    3: "LayerNormPostAllGather RMSNormPostAllGather",
    4: "RMSNorm",
    5: "BatchNorm GroupNorm LayerNorm MorehLayerNorm",
}
_REDUCTIONS = {
    1: "Accumulation ArgMax Cumprod Cumsum FastReduceNC MorehMean MorehSum NonZero Prod Reduce",
    2: "IntImg",
}
_MOVES = """
    Clone Concat ConcatenateHeads ConvertToCHW ConvertToHWC CreateQKVHeads Expand Fold Halo
    InterleavedToSharded NLPConcatHeads NLPConcatHeadsDecode NlpCreateHeads NLPCreateHeads
    NLPCreateHeadsDecode NlpCreateHeadsSegformer NlpCreateHeadsVit NLPCreateQKVHeadsDecode Pad
    Permute Repeat RepeatInterleave Reshape ReshapeView Roll ShardedToInterleaved Split
    SplitFusedQKVAndSplitHeads Tilize TilizeWithValPadding Transpose Untilize
"""
_COPIES = "Copy InterleavedToShardedPartial Move PaddedSlice Reshard Slice UntilizeWithUnpadding"

_matmul = partial(Model, "matmul", a=0, b=1, bias=2)
_attention = partial(Model, "attention", query=0, key=1, value=2)
_scatter = partial(Model, "indexing", indexing.scatter, in_place={0: 0})
TENSTORRENT = OpTable(
    _matmul(matmul.matmul, "Matmul MorehMatmul"),
    _matmul(matmul.all_gather_matmul, "AllGatherMatmul"),
    _matmul(matmul.matmul_reduce_scatter, "MatmulReduceScatter"),
    _matmul(matmul.matmul_in_stated_group, _ASYNC_MATMULS),
    _attention(attention.attention, _PREFILL, layouts="BNSD"),
    _attention(attention.decode_attention, _DECODE),
    Model("convolution", flattened_convolution, "Conv2d", weights=1, bias=2),
    Model("elementwise", vector.streaming, _ELEMENTWISE),
    Model("normalization", vector.streaming, _NORMS),
    Model("softmax", vector.streaming, {5: "MorehSoftmax Softmax"}),
    Model("reduction", vector.streaming, _REDUCTIONS),
    Model("sort", vector.sort, {1: "Sampling Sort TopK"}),
    Model("optimizer", vector.streaming, {4: "MorehSgd", 12: "MorehAdam MorehAdamW"}),
    Model("pooling", vector.streaming, {1: "AvgPool MaxPool Pool2D"}),
    Model("pooling", pooling.resample, {0: "UpSample Upsample Downsample", 1: "GridSample"}),
    Model("indexing", vector.streaming, "IndexFill"),
    Model("indexing", indexing.gather, "Embedding Gather", table=0),
    Model("indexing", indexing.gather, "Embeddings", table=1),
    Model("indexing", indexing.table_gradient, "EmbeddingBackward", gradient=1),
    _scatter("Scatter", updates=(2,)),
    _scatter("PagedFillCache PagedUpdateCache UpdateCache UpdateKVCache", updates=(1,)),
    _scatter("PagedFusedUpdateCache", updates=(1, 3), in_place={0: 0, 1: 2}),
    _scatter("SliceWrite ShardedToInterleavedPartial", updates=(0,), in_place={0: 1}),
    Model("data_movement", movement.move, _MOVES),
    Model("data_movement", movement.copy_part, _COPIES),
    Model("data_movement", movement.dispatch_tokens, "AllToAllDispatch", expert_ids=1),
    Model("data_movement", movement.combine_tokens, "AllToAllCombine", expert_ids=1),
    Model("fill", movement.fill, "Fill FillRM Full FullLike Rand Uniform"),
)
