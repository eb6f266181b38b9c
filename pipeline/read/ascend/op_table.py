"""Which formula each of CANN's op types follows, and the slots in which it lists its operands."""

import copy
import re
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import polars as pl

from rooflake.read.ascend import op_names as names
from rooflake.tensors.operands import Operands, Tensor
from rooflake.work.families import experts, indexing, matmul, movement, pooling, vector
from rooflake.work.families.attention import SOFTMAX_STATS_WIDTH, attention
from rooflake.work.families.convolution import convolution
from rooflake.work.model import Model, output
from rooflake.work.op_table import Entry, OpTable

_matmul = partial(Model, "matmul", a=0, b=1, bias=2)
_grouped = partial(Model, "matmul", experts.grouped_matmul, weights=1)
_prolog = partial(Model, "matmul", matmul.latent_prolog)
_layer = partial(Model, "moe", up=1, down=2)
_MATMULS = (
    _matmul(matmul.matmul, names.MATMULS),
    _matmul(matmul.matmul, names.QUANTISED_MATMULS, quantised=True),
    _matmul(matmul.matmul, "QuantBatchMatmulInplaceAdd", in_place={0: 3}, quantised=True),
    _matmul(matmul.transposed_batch, names.TRANSPOSED_MATMULS),
    _matmul(matmul.all_gather_matmul, "AllGatherMatmul"),
    _matmul(matmul.matmul_reduce_scatter, "MatmulReduceScatter"),
    _matmul(matmul.matmul_in_unknown_group, names.MATMULS_IN_UNKNOWN_GROUPS),
    _matmul(matmul.matmul_in_unknown_group, "InplaceMatmulAllReduceAddRmsNorm", in_place={0: 3}),
    _grouped(names.GROUPED_MATMULS),
    _grouped(names.GATED_GROUPED_MATMULS, gated=True),
    _grouped("GroupedMatmulAdd", in_place={0: 3}),
    _prolog("MlaProlog", weights=(1, 2, 3, 4), in_place={2: 10, 3: 11}),
    _prolog("MlaPrologV3", weights=(1, 2, 3, 4), in_place={2: 9, 3: 10}),
    _prolog("mla_preprocess", weights=(1, 5, 10), in_place={1: 11, 3: 12}),
    _layer(experts.dispatched_layer, "DispatchFFNCombine DispatchFFNCombineBF16", expert_ids=3),
    _layer(experts.feed_forward, "FFN"),
)

_forward = partial(Model, "convolution", convolution, weights=1, feature_map=output(0))


def _backward(op_types: str, feature_map: int, **slots: Any) -> Model:
    """Return the model of gradients or transposed convolutions, whose input is the feature map."""
    return _forward(op_types, x=feature_map, feature_map=feature_map, **slots)


# A name that ends in D takes its size as an attribute, so its other inputs move up a slot.
_CONVOLUTIONS = (
    _forward("Conv2D Conv3D DepthwiseConv2D ExtendConv2D", bias=2),
    _forward("QuantConv2D QuantConv3D DeformableConv2d", bias=3),
    _backward(names.INPUT_GRADIENTS, feature_map=2, weights=1),
    _backward(names.INPUT_GRADIENTS_D, feature_map=1, weights=0),
    _backward(names.FILTER_GRADIENTS, feature_map=2, weights=output(0)),
    _backward(names.FILTER_GRADIENTS_D, feature_map=1, weights=output(0)),
    _backward("Conv2DTranspose Conv3DTranspose ExtendConvTranspose", 1, weights=2, bias=3),
    _backward("Conv2DTransposeD Conv3DTransposeD Deconvolution", 0, weights=1, bias=2),
)


def _first_input(
    slots: range, matches: Callable[[Tensor], pl.Series]
) -> Callable[[Operands, Operands], Tensor]:
    """Find an operand by its looks, for an op whose absent inputs the profiler leaves out."""
    return lambda inputs, _: reduce(
        Tensor.otherwise, (inputs[slot].only(matches(inputs[slot])) for slot in slots)
    )


def _is_mask(tensor: Tensor) -> pl.Series:
    return (tensor.rank > 1) & tensor.dtype.is_in(["bool", "uint8"])  # A dropout mask is flat.


def _is_softmax_stats(tensor: Tensor) -> pl.Series:
    return (tensor.dtype == "float32") & (tensor.dim(-1) == SOFTMAX_STATS_WIDTH)


_attention = partial(Model, "attention", attention, query=0, key=1, value=2)
_prompt = partial(_attention, mask=4, query_lengths=5, key_lengths=6)
_atb = partial(_attention, layouts="TH TND", page_axis=1, usually_causal=True)
_sparse = partial(_atb, layouts="TND BSND")
_ATTENTION = (
    _attention(
        "FlashAttentionScore",
        mask=6, query_lengths=8, query_rope=15, key_rope=16, softmax_stats=output(0),
    ),
    _attention(
        "FlashAttentionScoreGrad",
        backward=True, output_gradient=3, query_rope=22, key_rope=23,
        mask=_first_input(range(4, 8), _is_mask),
        softmax_stats=_first_input(range(4, 9), _is_softmax_stats),
        sequence_ends=_first_input(range(8, 15), lambda tensor: tensor.dtype == "int64"),
    ),
    _attention("IncreFlashAttention", key_lengths=5, block_table=13),
    _prompt("PromptFlashAttention"),
    _prompt("FusedInferAttentionScore", block_table=14, query_rope=24, key_rope=25),
    _sparse(
        "SparseFlashAttention",
        selected_keys=3, block_table=4, query_lengths=5, key_lengths=6, query_rope=7, key_rope=8,
    ),
    _sparse(
        "LightningIndexer LightningIndexerVllm",
        value=None, query_lengths=3, key_lengths=4, block_table=5, softmax=False,
    ),
    _sparse("NsaSelectedAttention", selected_keys=3, query_lengths=5),
    _sparse("NsaSelectedAttentionInfer", selected_keys=3, block_table=5, query_lengths=6),
    _atb("PagedAttention PagedAttentionMaskNdKernel PagedAttentionKernel", block_table=3),
    _atb("UnpadFlashAttentionNdKernel UnpadFlashAttentionBF16NdKernel"),
    _atb("MLAKernel MultiLatentAttention", query_rope=1, key=2, value=2, key_rope=3, block_table=4),
    _atb("RINGMLAPrefillBF16Kernel RINGMLAPrefillKernel", query_rope=1, key=2, key_rope=3, value=4),
)  # fmt: skip


def _optimizer(state: tuple[int, ...], op_types: dict[Any, str]) -> Model:
    """Return the model of steps that rewrite these inputs, whether or not they list outputs."""
    return Model("optimizer", vector.streaming, op_types, in_place=dict(enumerate(state)))


_elementwise, _pooling = partial(Model, "elementwise"), partial(Model, "pooling")
_norm = partial(Model, "normalization", vector.streaming)
_VECTOR_OPS = (
    _elementwise(vector.streaming, names.ELEMENTWISE),
    _elementwise(vector.streaming, {1: "AssignAdd AssignSub"}, in_place={0: 0}),
    _elementwise(vector.streaming, {3: "ApplyRotaryPosEmb"}, in_place={0: 0, 1: 1}),
    _elementwise(vector.rotate_by_table, {3: "RopeWithSinCosCache"}, positions=0, query=1, key=2),
    _elementwise(vector.first_operand, {3: names.TRITON_ROPES}),
    _norm(names.NORMS),
    _norm({5: "InplaceAddRmsNorm"}, in_place={0: 0, 2: 1}),
    _norm({6: "InplaceAddLayerNorm"}, in_place={0: 0, 3: 1}),
    Model("softmax", vector.streaming, names.SOFTMAX),
    Model("reduction", vector.streaming, names.REDUCTIONS),
    Model("sort", vector.sort, names.SORTS),
    _pooling(vector.streaming, names.POOLING),
    _pooling(pooling.max_pool, {1: names.MAX_POOLS}, pooled=output(0), argmax=output(1)),
    _pooling(pooling.max_pool, {1: names.MAX_POOL_GRADIENTS}, unread=0, pooled=1, argmax=2),
    _pooling(pooling.average_pool_gradient, names.AVERAGE_POOL_GRADIENTS),
    _pooling(pooling.resample, names.RESAMPLING),
    _optimizer((), names.OPTIMIZERS),
    _optimizer((0,), {2: "ApplyGradientDescent ApplyProximalGradientDescent"}),
    _optimizer((0, 3), {4: "SGD"}),
    _optimizer((0, 1), {4: names.MOMENTUM_STEPS, 6: names.ADAGRAD_STEPS}),
    _optimizer((0, 1, 2), {10: "ApplyAdadelta ApplyAdaMax ApplyFtrl ApplyRMSProp"}),
    _optimizer((0, 1, 2), {12: "ApplyAdam ApplyAdamW"}),
    _optimizer((0, 1, 2, 3), {12: "ApplyCenteredRMSProp ApplyAdamWithAmsgrad"}),
    _optimizer((0, 2, 3), {12: "ApplyAdamWQuant"}),
    _optimizer((1, 2, 3, 4), {14: "ApplyFusedEmaAdam"}),
    _optimizer((1, 2, 3), {12: "AdamApplyOneAssign AdamApplyOneWithDecayAssign"}),
)

_indexing, _movement = partial(Model, "indexing"), partial(Model, "data_movement")
_scatter = partial(_indexing, indexing.scatter, in_place={0: 0})
_MEMORY_OPS = (
    _indexing(indexing.gather, names.GATHERS, table=0),
    _indexing(indexing.gather_and_reduce, "NLLLoss EmbeddingBag", table=0, indices=1),
    _indexing(vector.streaming, names.WHOLE_TABLE_INDEXING),
    _indexing(indexing.table_gradient, "EmbeddingDenseGrad", gradient=0),
    _indexing(indexing.cache_new_tokens, "KvRmsNormRopeCache", in_place={0: 5, 1: 6}),
    _indexing(indexing.cache_new_tokens, "DequantRopeQuantKvcache", in_place={3: 3, 4: 4}),
    _indexing(indexing.cache_new_tokens, "RopeQuantKvcache", in_place={3: 5, 4: 6}),
    _indexing(indexing.load_pages, "PagedCacheLoadNdKernel GatherPaKvCache", in_place={0: 4, 1: 5}),
    _scatter(names.SCATTERS, updates=(2,)),
    _scatter("IndexPut InplaceIndexAddWithSorted ScatterAddWithSorted", updates=(1,)),
    _scatter("IndexPutWithSort DynamicQuantUpdateScatter MaskedScatterWithPosition", updates=(3,)),
    _scatter("ViewCopy", updates=(4,)),
    _scatter("ScatterPaCache", updates=(0,), in_place={0: 1}),
    _scatter(names.CACHE_UPDATES, updates=(0, 1), in_place={0: 2, 1: 3}),
    _scatter("ScatterPaKvCache", updates=(0, 3), in_place={0: 1, 1: 4}),
    _movement(movement.move, names.MOVES),
    _movement(movement.copy_part, "AsStrided Copy Crop DiagPart Slice StridedSlice"),
    _movement(movement.dispatch_tokens, "MoeDistributeDispatch", expert_ids=1),
    _movement(movement.combine_tokens, names.TOKEN_COMBINES, expert_ids=1),
    Model("fill", movement.fill, names.FILLS),
)

_FOREACH = Entry(_elementwise(vector.foreach, ""), flops_per_element=1.0)
# How a kernel was built, which changes neither its operands nor its work.
_BUILD_SUFFIX = re.compile(r"(Ai[Cc]ore|Ai[Cc]pu|WithImplMode|(_\d+)?(_mix_ai[cv])?)$")
_VERSION_SUFFIX = re.compile(r"(V\d+)?D?$")


class _AscendOpTable(OpTable):
    def find(self, op: str) -> Entry | None:
        """Find an op type by its whole name less any build or version suffix, never by a part."""
        name = _BUILD_SUFFIX.sub("", op, count=1)
        unversioned = _VERSION_SUFFIX.sub("", name, count=1)
        for spelling in (op, name, unversioned):
            if spelling in self.entries:
                return self.entries[spelling]
        if re.match("Foreach[A-Z]", name):
            return _FOREACH
        entry = self.entries.get(re.sub("^Inplace|Inplace$", "", unversioned))
        return entry and entry._replace(model=_updating_first_input(entry.model))


@cache
def _updating_first_input(model: Model) -> Model:
    variant = copy.copy(model)
    variant.in_place = model.in_place or {0: 0}
    return variant


ASCEND = _AscendOpTable(*_MATMULS, *_CONVOLUTIONS, *_ATTENTION, *_VECTOR_OPS, *_MEMORY_OPS)
