"""Fused attention: training, prefill, decode, paged, latent (MLA) and sparse forms."""

import polars as pl

from rooflake.tensors.columns import coalesce, holds, minimum, where
from rooflake.tensors.operands import Tensor
from rooflake.work.families.attention_layout import find_layout
from rooflake.work.families.attention_lengths import NO_LENGTHS, Mask, Sequences
from rooflake.work.families.matrices import stated_dtype
from rooflake.work.families.vector import vector_dtype
from rooflake.work.model import OPTIONAL, Caveat, OpContext, Work

SOFTMAX_STATS_WIDTH = 8
_SOFTMAX_FLOPS = 4
"""For each score: maximum, subtract, exponent and sum."""
_BACKWARD_PASSES = 2.5
"""The backward pass makes five products where the forward pass makes two."""
_LATENT_WIDTH = 512


def attention(
    ops: OpContext,
    query: Tensor,
    key: Tensor,
    value: Tensor = OPTIONAL,
    query_rope: Tensor = OPTIONAL,
    key_rope: Tensor = OPTIONAL,
    mask: Tensor = OPTIONAL,
    selected_keys: Tensor = OPTIONAL,
    block_table: Tensor = OPTIONAL,
    query_lengths: Tensor = OPTIONAL,
    key_lengths: Tensor = OPTIONAL,
    sequence_ends: Tensor = OPTIONAL,
    softmax_stats: Tensor = OPTIONAL,
    output_gradient: Tensor = OPTIONAL,
    *,
    layouts: str = "",
    page_axis: int = -2,
    usually_causal: bool = False,
    backward: bool = False,
    softmax: bool = True,
) -> Work:
    """FLOPs = 2 x query-key pairs x heads x (D + Dv). Heads that share a cache read it once.

    `layouts` lists the query's layout at each rank, for an op that has no choice: `TND BSND`.
    `page_axis` is the axis of a paged cache that counts the tokens in a page.
    """
    paged = block_table.has_dimensions
    fixed = (where(query.rank == len(name), name) for name in layouts.split())
    stated_layout = coalesce(*fixed, ops.parameter("input_layout"))
    layout = find_layout(stated_layout, query, key, softmax_stats, query_lengths, paged)
    tokens = layout.tokens(query)
    heads = coalesce(
        layout.axis(query, "N"),
        ops.size("heads"),
        where(softmax_stats.rank > 2, softmax_stats.dim(1)),
        where(
            softmax_stats.has_dimensions, softmax_stats.elements / (SOFTMAX_STATS_WIDTH * tokens)
        ),
    )
    listed = sequence_ends.otherwise(query_lengths).otherwise(key_lengths).elements
    sequences = Sequences(
        number=coalesce(layout.axis(query, "B"), block_table.dim(0), where(listed > 0, listed)),
        tokens=tokens,
        cached=where(paged, key.dim(0) * key.dim(page_axis), layout.tokens(key)),
        packed=layout.packed,
        paged=paged,
        queries_padded=~layout.packed & query_lengths.has_dimensions,
        keys_padded=~layout.packed & key_lengths.has_dimensions,
    )
    span = sequences.span(ops, _mask(ops, mask.has_dimensions | usually_causal, selected_keys))

    # Widths are per token, over all query heads. A pool, or a merged axis, hides V's head width.
    value_share = coalesce(
        where(~paged, layout.axis(value, "D") / query.dim(-1)), value.elements / key.elements
    )
    key_width = (query.elements + query_rope.elements) / tokens
    value_width = query.elements / tokens * value_share
    passes = _BACKWARD_PASSES if backward else 1
    flops = passes * 2 * span.pairs * (key_width + value_width)

    # Latent attention passes one cache as both K and V.
    latent = (
        key_rope.has_dimensions
        & (key.elements == value.elements)
        & (query.dim(-1) >= _LATENT_WIDTH)
    )
    cache_bytes = key.bytes + key_rope.bytes + where(latent, 0.0, value.bytes)
    share_read = minimum((span.keys_read / sequences.cached).fill_nan(0).fill_null(0), 1)
    # The backward pass reads the forward result, which is as large as its gradient.
    query_bytes = query.bytes + query_rope.bytes + 2 * output_gradient.bytes
    return Work(
        traffic_bytes=query_bytes + ops.output_bytes + cache_bytes * share_read,
        matrix_flops=where(paged | layout.fits(query, key), flops),
        vector_flops=(_SOFTMAX_FLOPS if softmax else 1) * span.pairs * heads.fill_null(1),
        compute_dtype=stated_dtype(ops, query),
        vector_dtype=vector_dtype(query.dtype),
        batch=span.sequences * heads,
        m=tokens / span.sequences,
        n=span.keys / span.sequences,
        k=key_width / heads,
        caveats=[*span.caveats, Caveat("assumed", "the layout is guessed", layout.guessed)],
    )


def _mask(ops: OpContext, likely_causal: pl.Series, selected_keys: Tensor) -> Mask:
    stated = ops.parameter("causal")
    guessed = stated.is_null() & likely_causal
    selected = selected_keys.dim(-1) * ops.size("keys_per_selection").fill_null(1)
    window = coalesce(ops.size("window"), selected)
    return Mask(holds(stated) | guessed, window, guessed, sparse=selected_keys.has_dimensions)


def decode_attention(
    ops: OpContext, query: Tensor, key: Tensor, value: Tensor, result: Tensor
) -> Work:
    """Count one key for each query [1,B,N,D], since the cache positions are not in any shape."""
    one_token = query.dim(1) * key.dim(1) * key.dim(-1)
    cache_bytes = key.bytes_of(one_token) + value.bytes_of(one_token)
    return Work(
        traffic_bytes=query.bytes + cache_bytes + ops.output_bytes,
        matrix_flops=2 * (query.elements + result.elements),
        compute_dtype=query.dtype,
        batch=query.dim(1) * query.dim(2),
        m=1,
        k=query.dim(-1),
        caveats=[Caveat("lower_bound", NO_LENGTHS)],
    )
