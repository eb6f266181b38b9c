"""Ops that list a whole table or cache and touch only part of it."""

from functools import partial

from rooflake.tensors.columns import least, most, where
from rooflake.work.model import Caveat, Model, Ops, Work
from rooflake.work.vector import streaming


def gather(ops: Ops, table: int = 0) -> Work:
    """Read the indices and as much of the table as is written."""
    source = ops.inputs[table]
    read = source.part(ops.outputs[0].elements)
    return Work(traffic_bytes=ops.tensor_bytes - source.bytes + read, compute_dtype=source.dtype)


def pick(ops: Ops) -> Work:
    """Read one element or row for each index, and reduce them."""
    source = ops.inputs[0]
    read = source.part(most(ops.inputs[1].elements, ops.outputs[0].elements))
    return Work(
        traffic_bytes=ops.tensor_bytes - source.bytes + read,
        compute_dtype=source.dtype,
        caveats=[Caveat("lower_bound", "each index is counted as reading one element")],
    )


def scatter(ops: Ops, updates: tuple[int, ...]) -> Work:
    """Read updates and indices, and write as many elements into each target, in place."""
    traffic = ops.tensor_bytes
    for (output, slot), values in zip(ops.in_place.items(), updates, strict=True):
        target, listed = ops.inputs[slot], ops.outputs[output]
        counted = target.bytes + where(listed.present, listed.bytes, target.bytes)
        traffic += target.part(ops.inputs[values].elements) - counted
    return Work(
        traffic_bytes=traffic,
        compute_dtype=ops.inputs[updates[0]].dtype,
        caveats=[Caveat("lower_bound", "only the updates are counted as written")],
    )


def table_gradient(ops: Ops, gradient: int = 0) -> Work:
    """Add rows into a table whose other rows another kernel has cleared."""
    table = ops.outputs[0]
    return Work(
        traffic_bytes=ops.inputs.bytes + table.part(ops.inputs[gradient].elements),
        compute_dtype=table.dtype,
        caveats=[Caveat("lower_bound", "only the touched rows are counted as written")],
    )


def new_tokens(ops: Ops) -> Work:
    """A fused op that ends in a cache write, at a byte or more for each element."""
    tokens = ops.inputs[0]
    return Work(
        traffic_bytes=tokens.bytes + tokens.elements * least(tokens.element_bytes, 1),
        compute_dtype=tokens.dtype,
        caveats=[Caveat("lower_bound", "only the new tokens are counted, read and written once")],
    )


def load_pages(ops: Ops) -> Work:
    """Copy pages of K and V pools into buffers, which are listed as inputs too."""
    return Work(traffic_bytes=2 * ops.outputs.bytes, compute_dtype=ops.inputs[0].dtype)


def _scatter(ops: str, updates: int, target: int = 0) -> Model:
    return Model("indexing", partial(scatter, updates=(updates,)), ops, in_place={0: target})


def _cache_update(ops: str, updates: tuple[int, int], caches: tuple[int, int]) -> Model:
    formula = partial(scatter, updates=updates)
    return Model("indexing", formula, ops, in_place=dict(enumerate(caches)))


MODELS = (
    Model(
        "indexing",
        gather,
        """
        Embedding Gather GatherElements GatherNd Index IndexSelect MaskedSelect MoeInitRouting
        MoeInitRoutingCustom MoeInitRoutingQuant MoeReRouting MoeTokenPermute MoeTokenPermuteWithEp
        MoeTokenPermuteWithRoutingMap
        """,
    ),
    Model("indexing", partial(gather, table=1), "Embeddings"),
    Model("indexing", pick, "NLLLoss EmbeddingBag"),
    Model(
        "indexing",
        streaming,
        {
            0: """
                AdvanceStep IndexCheck IndexFill LinearIndex MaskedScatter OneHot ScatterElements
                ScatterNd ScatterNonAliasingAdd TensorScatterAdd TensorScatterUpdate
            """,
            1: """
                MoeFinalizeRouting MoeFinalizeRoutingV2Grad MoeInitRoutingV2Grad MoeTokenPermuteGrad
                MoeTokenPermuteWithEpGrad MoeTokenPermuteWithRoutingMapGrad MoeTokenUnpermute
                MoeTokenUnpermuteGrad MoeTokenUnpermuteWithEp MoeTokenUnpermuteWithEpGrad
                MoeTokenUnpermuteWithRoutingMap MoeTokenUnpermuteWithRoutingMapGrad
            """,
        },
    ),
    _scatter(
        """
        InplaceAdd InplaceIndexAdd InplaceIndexFill InplaceScatterAdd InplaceSub InplaceUpdate
        QuantUpdateScatter Scatter ScatterAdd ScatterDiv ScatterElementsV2 ScatterMax ScatterMin
        ScatterMul ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate ScatterSub
        ScatterUpdate
        """,
        updates=2,
    ),
    _scatter(
        """
        IndexPut InplaceIndexAddWithSorted PagedFillCache PagedUpdateCache ScatterAddWithSorted
        UpdateCache UpdateKVCache
        """,
        updates=1,
    ),
    _scatter("IndexPutWithSort DynamicQuantUpdateScatter MaskedScatterWithPosition", updates=3),
    _scatter("ViewCopy", updates=4),
    _scatter("SliceWrite ShardedToInterleavedPartial ScatterPaCache", updates=0, target=1),
    _cache_update(
        "ReshapeAndCache ReshapeAndCacheNdKernel ReshapeAndCacheNzKernel reshape_and_cache",
        updates=(0, 1),
        caches=(2, 3),
    ),
    _cache_update("ScatterPaKvCache", updates=(0, 3), caches=(1, 4)),
    _cache_update("PagedFusedUpdateCache", updates=(1, 3), caches=(0, 2)),
    Model("indexing", table_gradient, "EmbeddingDenseGrad"),
    Model("indexing", partial(table_gradient, gradient=1), "EmbeddingBackward"),
    Model("indexing", new_tokens, "KvRmsNormRopeCache", in_place={0: 5, 1: 6}),
    Model("indexing", new_tokens, "DequantRopeQuantKvcache", in_place={3: 3, 4: 4}),
    Model("indexing", new_tokens, "RopeQuantKvcache", in_place={3: 5, 4: 6}),
    Model("indexing", load_pages, "PagedCacheLoadNdKernel GatherPaKvCache", in_place={0: 4, 1: 5}),
)
