"""Each kind of aiconfigurator table: its key columns, and the tensors that they stand for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from rooflake.tensors.dtypes import ASSUMED_BITS, DTYPES, canonical_dtype

# A dtype column names a quantisation recipe. recipe: (activation dtype, weight dtype)
RECIPES = {
    "float16": ("float16", "float16"),
    "bfloat16": ("bfloat16", "bfloat16"),
    "int8_wo": ("bfloat16", "int8"),
    "int4_wo": ("bfloat16", "int4"),
    "nvfp4_wo": ("bfloat16", "nvfp4"),
    "w4a16_nvfp4": ("bfloat16", "nvfp4"),
    "w4a16_mxfp4": ("bfloat16", "float4_e2m1"),
    "w4a16_mxfp4_cutlass": ("bfloat16", "float4_e2m1"),
    "sq": ("int8", "int8"),
    "fp8": ("float8_e4m3", "float8_e4m3"),
    "fp8_block": ("float8_e4m3", "float8_e4m3"),
    "fp8_ootb": ("float8_e4m3", "float8_e4m3"),
    "fp8_static": ("float8_e4m3", "float8_e4m3"),
    "w4afp8": ("float8_e4m3", "int4"),
    "w4a8_mxfp4_mxfp8": ("float8_e4m3", "float4_e2m1"),
    "w4a8_mxfp4_mxfp8_trtllm": ("float8_e4m3", "float4_e2m1"),
    "nvfp4": ("nvfp4", "nvfp4"),
}
COLLECTIVES = {
    "all_reduce": "all_reduce",
    "all_gather": "all_gather",
    "reduce_scatter": "reduce_scatter",
    "alltoall": "all_to_all",
}

Columns = dict[str, pl.Expr]


@dataclass(frozen=True)
class TableKind:
    """One kind of table: the columns that key its rows, and the op that they describe."""

    op_names: tuple[str, ...]
    dtype_column: str
    sizes: tuple[str, ...]
    """Whole numbers of at least 1."""
    describe: Callable[[], tuple[Columns, Columns]]
    """Returns the description's columns, and its attributes."""
    counts: tuple[str, ...] = ()
    """Whole numbers that may be 0."""
    optional: tuple[str, ...] = ()
    """The same, in columns that some generations lack."""
    labels: tuple[str, ...] = ()
    faults: Columns = field(default_factory=dict)
    """What is wrong with a row, and when."""


_RECIPE, _KERNEL, _OP = pl.col("recipe"), pl.col("kernel_source"), pl.col("op_type")
# A recipe that is not listed passes as a dtype name, so an unknown one is flagged as those are.
_ACTIVATION = _RECIPE.replace({recipe: dtypes[0] for recipe, dtypes in RECIPES.items()})
_WEIGHT = _RECIPE.replace({recipe: dtypes[1] for recipe, dtypes in RECIPES.items()})
_UNQUANTISED = pl.when(_RECIPE == "float16").then(_RECIPE).otherwise(pl.lit("bfloat16"))


def _tensors(side: str, *tensors: tuple[pl.Expr, Sequence[str | pl.Expr]]) -> Columns:
    shapes = [pl.concat_str(shape, separator=",") for _, shape in tensors]
    return {
        f"{side}_shapes": pl.concat_str(shapes, separator=";"),
        f"{side}_dtypes": pl.concat_str([dtype for dtype, _ in tensors], separator=";"),
    }


def _gemm() -> tuple[Columns, Columns]:
    return {
        "op": pl.lit("MatMul"),
        **_tensors("input", (_ACTIVATION, ["m", "k"]), (_WEIGHT, ["n", "k"])),
        **_tensors("output", (_UNQUANTISED, ["m", "n"])),
    }, {"transpose_b": pl.lit(True)}


def _attention() -> tuple[Columns, Columns]:
    beams, window = pl.col("beam_width"), pl.col("window_size")
    # `step` tokens are in the cache already, and `isl` are new.
    length = pl.col("isl").cast(pl.Int128) + pl.col("step")
    query = (_UNQUANTISED, ["batch_size", "num_heads", "isl", "head_dim"])
    cache_shape: list[str | pl.Expr] = ["batch_size", "num_key_value_heads", length, "head_dim"]
    cache = (pl.col("kv_cache_dtype"), cache_shape)
    return {
        "op": pl.lit("Attention"),
        **_tensors("input", query, cache, cache),
        **_tensors("output", query),
        "assumption": pl.when(beams > 1).then(pl.lit("only one of the beams is counted")),
    }, {
        "causal": pl.lit(True),
        "window": pl.when(window > 0).then(window),
        "beams": pl.when(beams > 1).then(beams),
        "compute_dtype": _ACTIVATION,
        "kernel": _KERNEL.str.extract("(flashinfer|triton)"),
    }


def _moe() -> tuple[Columns, Columns]:
    tp, ep = pl.col("moe_tp_size"), pl.col("moe_ep_size")
    tokens, hidden = pl.col("num_tokens"), pl.col("hidden_size")
    experts, inter = pl.col("num_experts") // ep, pl.col("inter_size").cast(pl.Int128) // tp
    projections = pl.when(_KERNEL.str.contains("nongated")).then(1).otherwise(2)
    uneven = (pl.col("num_experts") % ep != 0) | (pl.col("inter_size") % tp != 0)
    return {
        "op": pl.lit("MoE"),
        **_tensors(
            "input",
            (_ACTIVATION, [tokens, hidden]),
            (_WEIGHT, [experts, projections * inter, hidden]),
            (_WEIGHT, [experts, hidden, inter]),
        ),
        **_tensors("output", (_UNQUANTISED, [tokens, hidden])),
        "assumption": pl.when(uneven).then(
            pl.lit("the layer does not divide evenly, so the smallest rank's share is counted")
        ),
    }, {
        "topk": pl.col("topk"),
        "tp": tp,
        "ep": ep,
        "distribution": pl.col("distribution"),
        "kernel": _KERNEL.str.extract("(min_latency|nongated)"),
    }


def _collective(library: str) -> tuple[Columns, Columns]:
    collective = _OP.replace(COLLECTIVES)
    bits = {
        name: float(size) for dtype, (size, others) in DTYPES.items() for name in (dtype, *others)
    }
    dtype = _RECIPE.replace({name: canonical_dtype(name) for name in bits})
    size = pl.col("message_size") * _RECIPE.replace_strict(
        bits, default=ASSUMED_BITS, return_dtype=pl.Float64
    )
    # The size counts elements, and for all_gather those of the gathered output.
    shards = pl.when(collective == "all_gather").then("num_gpus").otherwise(1)
    return {
        "op": collective,
        "collective": collective,
        "group_size": pl.col("num_gpus"),
        "message_bytes": (size / 8 / shards).ceil().cast(pl.Int64, strict=False),
        "input_dtypes": _RECIPE,
        "assumption": pl.when(~_RECIPE.is_in(list(bits))).then(
            pl.format("an element of {} is counted as 2 bytes", _RECIPE)
        ),
    }, {
        "recipe": dtype,
        "library": pl.lit(library),
        "mode": pl.coalesce(pl.col("backend", "kernel_source").str.extract("(graph|eager)")),
    }


_MOE_SPLITS = ("moe_tp_size", "moe_ep_size")
_collectives = partial(TableKind, sizes=("num_gpus",), counts=("message_size",))
TABLE_KINDS = (
    TableKind(("gemm",), "gemm_dtype", ("m", "n", "k"), _gemm),
    TableKind(
        ("context_attention", "generation_attention"),
        "attn_dtype",
        ("batch_size", "isl", "num_heads", "num_key_value_heads", "head_dim"),
        _attention,
        counts=("step",),
        optional=("window_size", "beam_width"),
        labels=("kv_cache_dtype",),
    ),
    TableKind(
        ("moe",),
        "moe_dtype",
        ("num_tokens", "hidden_size", "inter_size", "topk", "num_experts", *_MOE_SPLITS),
        _moe,
        labels=("distribution",),
        faults={
            "moe_ep_size is above num_experts": pl.col("moe_ep_size") > pl.col("num_experts"),
            "moe_tp_size is above inter_size": pl.col("moe_tp_size") > pl.col("inter_size"),
        },
    ),
    _collectives(tuple(COLLECTIVES), "nccl_dtype", describe=lambda: _collective("nccl")),
    _collectives(("all_reduce",), "allreduce_dtype", describe=lambda: _collective("custom")),
)
