"""Fused attention: training, prefill, decode, paged, latent (MLA) and sparse forms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import polars as pl

from rooflake.tensors.columns import first, holds, least, per_name, where
from rooflake.tensors.dtypes import canonical_dtype
from rooflake.tensors.operands import Tensor
from rooflake.work.attention_layout import Layout, find_layout
from rooflake.work.model import Caveat, Model, Ops, Work, vector_dtype
from rooflake.work.sequences import Mask, recorded_totals

SOFTMAX_FLOPS = 4
"""Per score: maximum, subtract, exponent and sum."""
BACKWARD = 2.5
"""The backward pass makes five products where the forward pass makes two."""
_LATENT_WIDTH = 512
_STATS_WIDTH = 8
_CAUSAL_MODES = ["2", "3"]
_NO_LENGTHS = "no sequence lengths: only the new tokens are counted"


@dataclass(frozen=True)
class Form:
    """An attention op's input slots. The query is always first; None is an input it lacks."""

    key: int = 1
    value: int | None = 2
    mask: int | None = None
    query_lengths: int | None = None
    key_lengths: int | None = None
    block_table: int | None = None
    query_rope: int | None = None
    key_rope: int | None = None
    selected: int | None = None
    """The indices of the keys that each query may see."""
    layout: str | None = None
    """The layout by rank, for an op that has no choice: `TND BSND`."""
    pool_heads_last: bool = False
    """A cache is [blocks, block, N, D] rather than [blocks, N, block, D]."""
    training: bool = False
    backward: bool = False
    causal: bool = False

    def __call__(self, ops: Ops) -> Work:
        return attention(ops, self)


@dataclass(frozen=True)
class Span:
    """What the queries attend to, summed over the sequences."""

    sequences: pl.Series
    pairs: pl.Series
    keys: pl.Series
    keys_read: pl.Series
    caveats: list[Caveat]


def attention(ops: Ops, form: Form) -> Work:
    """2 x pairs x heads x (D + Dv). The cache is read once, however many heads share it."""
    inputs = ops.inputs
    q, k, v = inputs[0], inputs[form.key], inputs[form.value]
    q_rope, k_rope = inputs[form.query_rope], inputs[form.key_rope]
    paged, stats = inputs[form.block_table].present, _softmax_stats(ops, form)
    layout = _layout(ops, form, stats, paged)
    tokens = layout.tokens(q)
    heads = first(
        layout.axis(q, "N"),
        ops.number("runtime_num_heads"),
        where(stats.rank > 2, stats.dim(1)),
        where(stats.present, stats.elements / (_STATS_WIDTH * tokens)),
    )
    block = k.dim(-2) if not form.pool_heads_last else k.dim(1)
    cached = where(paged, k.dim(0) * block, layout.tokens(k))
    span = _span(ops, form, layout, tokens, cached, paged)

    # Widths are per token, over all query heads. A pool, or a merged axis, hides V's head width.
    value_share = first(where(~paged, layout.axis(v, "D") / q.dim(-1)), v.elements / k.elements)
    key_width = (q.elements + q_rope.elements) / tokens
    value_width = q.elements / tokens * value_share
    # Latent attention passes one cache as both K and V.
    latent = k_rope.present & (k.elements == v.elements) & (q.dim(-1) >= _LATENT_WIDTH)
    cache_bytes = k.bytes + k_rope.bytes + where(latent, 0.0, v.bytes)
    gradient_bytes = 2 * inputs[3].bytes if form.backward else 0
    passes = BACKWARD if form.backward else 1
    scores = span.pairs * heads.fill_null(1)
    fits = paged | layout.fits(q, k)
    stated_dtype = per_name(ops.text("compute_dtype"), canonical_dtype, pl.String)
    return Work(
        traffic_bytes=(q.bytes + q_rope.bytes + gradient_bytes + ops.outputs.bytes)
        + cache_bytes * least((span.keys_read / cached).fill_nan(0).fill_null(0), 1),
        matrix_flops=where(fits, passes * 2 * span.pairs * (key_width + value_width)),
        vector_flops=SOFTMAX_FLOPS * scores if form.value else scores,
        compute_dtype=first(stated_dtype, q.dtype),
        vector_dtype=vector_dtype(q.dtype),
        batch=span.sequences * heads,
        m=tokens / span.sequences,
        n=span.keys / span.sequences,
        k=key_width / heads,
        caveats=[*span.caveats, Caveat("assumed", "the layout is guessed", layout.guessed)],
    )


def _span(
    ops: Ops, form: Form, layout: Layout, tokens: pl.Series, cached: pl.Series, paged: pl.Series
) -> Span:
    """Use listed lengths, else their average, else the shapes, else the least there can be."""
    inputs, packed = ops.inputs, layout.packed
    lengths = _query_lengths(ops, form).otherwise(inputs[form.key_lengths])
    counted = first(
        layout.axis(inputs[0], "B"),
        inputs[form.block_table].dim(0),
        where(lengths.elements > 0, lengths.elements),
    )
    sequences = first(counted, tokens)
    queries = tokens / sequences
    mask, mask_guessed = _mask(ops, form)

    # A pool, or a padded cache that comes with lengths, may hold little more than the new tokens.
    part_filled = paged | (~packed & inputs[form.key_lengths].present)
    average = where(part_filled, ops.number("runtime_avg_seq_len", "avg_seq_len"))
    room = where(paged, None, cached / sequences)
    keys = where(part_filled, least(first(average, queries), room), room)
    keys = where(ops.text("runtime_sparse_mode") == "2", least(keys, queries), keys)
    # Each chip of a ring meets every chip's keys, but under a causal mask the first only its own.
    ring = ops.number("ring_size").fill_null(1)
    pairs = sequences * mask.pairs(queries, where(mask.causal, keys, keys * ring))

    listed = recorded_totals(ops, mask, queries, packed, paged)
    unlisted = listed["pairs"].is_null()
    uneven = unlisted & packed & (queries > 1) & (sequences > 1)
    # Equal lengths give the fewest pairs only if keys and queries are the same tokens.
    crossed = uneven & (keys != queries)
    no_lengths = unlisted & average.is_null() & (part_filled | counted.is_null())
    padded = unlisted & ~packed & (queries > 1) & inputs[form.query_lengths].present
    masked = mask.pairs(queries, keys) < queries * keys
    return Span(
        sequences,
        pairs=first(listed["pairs"], pairs),
        keys=first(listed["keys"], sequences * keys),
        keys_read=first(listed["keys_read"], sequences * mask.keys_read(queries, keys)),
        caveats=[
            Caveat("lower_bound", _NO_LENGTHS, no_lengths),
            Caveat("lower_bound", "the sequences are taken as equally long", uneven & ~no_lengths),
            Caveat("assumed", "each sequence is taken to have the average keys", crossed),
            Caveat("assumed", "the queries are taken to have no padding", padded),
            Caveat("assumed", "the mask is taken as causal", mask_guessed & masked & ~no_lengths),
            Caveat("lower_bound", "the ring's exchange is not priced", ring > 1),
            Caveat(
                "lower_bound",
                "the selected keys are taken to overlap",
                inputs[form.selected].present & (queries > 1),
            ),
        ],
    )


def _mask(ops: Ops, form: Form) -> tuple[Mask, pl.Series]:
    """The mask, and where it is only a guess that it is causal."""
    mode, stated = ops.text("runtime_sparse_mode"), ops.flag("causal")
    stated = first(stated, where(mode.is_in(_CAUSAL_MODES), then=True))
    guessed = stated.is_null() & (_mask_tensor(ops, form).present | form.causal)
    selected = ops.inputs[form.selected].dim(-1) * ops.number(
        "runtime_sparse_block_size"
    ).fill_null(1)
    return Mask(holds(stated) | guessed, first(ops.number("window"), selected)), guessed


def _mask_tensor(ops: Ops, form: Form) -> Tensor:
    mask = ops.inputs[form.mask]
    if not form.backward:
        return mask
    # The profiler drops this op's absent inputs, so later ones move up. A dropout mask is flat.
    return _find(ops, lambda it: (it.rank > 1) & it.dtype.is_in(["bool", "uint8"]), range(4, 8))


def _query_lengths(ops: Ops, form: Form) -> Tensor:
    if form.backward:
        return _find(ops, lambda it: it.dtype == "int64", range(8, 15))
    return ops.inputs[form.query_lengths]


def _softmax_stats(ops: Ops, form: Form) -> Tensor:
    if form.backward:
        return _find(
            ops, lambda it: (it.dtype == "float32") & (it.dim(-1) == _STATS_WIDTH), range(4, 9)
        )
    return ops.outputs[0 if form.training else None]


def _find(ops: Ops, wanted: Callable[[Tensor], pl.Series], slots: range) -> Tensor:
    """The first such tensor among the backward op's optional inputs."""
    candidates = (ops.inputs[slot] for slot in slots)
    return reduce(Tensor.otherwise, (it.only(wanted(it)) for it in candidates))


def _layout(ops: Ops, form: Form, stats: Tensor, paged: pl.Series) -> Layout:
    q = ops.inputs[0]
    fixed = (where(q.rank == len(it), it) for it in (form.layout or "").split())
    stated = first(*fixed, ops.text("runtime_input_layout", "input_layout"))
    return find_layout(
        stated, q, ops.inputs[form.key], stats, ops.inputs[form.query_lengths], paged
    )


_TRAINING = Form(mask=6, query_lengths=8, query_rope=15, key_rope=16, training=True)
_PROMPT = Form(mask=4, query_lengths=5, key_lengths=6)
_ATB = Form(layout="TH TND", pool_heads_last=True, causal=True)
_SPARSE = Form(layout="TND BSND", pool_heads_last=True, causal=True)
_FORMS = {
    "Attention ScaledDotProductAttention SDPA JointSDPA RingJointSDPA RingDistributedSDPA": Form(
        layout="BNSD"
    ),
    "FlashAttentionScore": _TRAINING,
    "FlashAttentionScoreGrad": Form(query_rope=22, key_rope=23, backward=True),
    "PromptFlashAttention": _PROMPT,
    "IncreFlashAttention": Form(key_lengths=5, block_table=13),
    "FusedInferAttentionScore": replace(_PROMPT, block_table=14, query_rope=24, key_rope=25),
    "SparseFlashAttention": replace(
        _SPARSE, selected=3, block_table=4, query_lengths=5, key_lengths=6, query_rope=7, key_rope=8
    ),
    "LightningIndexer LightningIndexerVllm": replace(
        _SPARSE, value=None, query_lengths=3, key_lengths=4, block_table=5
    ),
    "NsaSelectedAttention": replace(_SPARSE, selected=3, query_lengths=5),
    "NsaSelectedAttentionInfer": replace(_SPARSE, selected=3, block_table=5, query_lengths=6),
    "PagedAttention PagedAttentionMaskNdKernel PagedAttentionKernel": replace(_ATB, block_table=3),
    "UnpadFlashAttentionNdKernel UnpadFlashAttentionBF16NdKernel": _ATB,
    "MLAKernel MultiLatentAttention": replace(
        _ATB, query_rope=1, key=2, value=2, key_rope=3, block_table=4
    ),
    "RINGMLAPrefillBF16Kernel RINGMLAPrefillKernel": replace(
        _ATB, query_rope=1, key=2, key_rope=3, value=4
    ),
}


def decode(ops: Ops) -> Work:
    """Q is [1,B,N,D] and the cache [B or blocks,Nkv,S,D]. Each position is a value, not a shape."""
    q, k, v = ops.inputs[0], ops.inputs[1], ops.inputs[2]
    one_token = q.dim(1) * k.dim(1) * k.dim(-1)
    return Work(
        traffic_bytes=q.bytes + k.part(one_token) + v.part(one_token) + ops.outputs.bytes,
        matrix_flops=2 * (q.elements + ops.outputs[0].elements),
        compute_dtype=q.dtype,
        batch=q.dim(1) * q.dim(2),
        m=1,
        k=q.dim(-1),
        caveats=[Caveat("lower_bound", _NO_LENGTHS)],
    )


MODELS = (
    *(Model("attention", form, names) for names, form in _FORMS.items()),
    Model("attention", decode, "ScaledDotProductAttentionDecode SdpaDecode SDPADecode"),
)
