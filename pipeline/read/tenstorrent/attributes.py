"""What a Tenstorrent op's name and its ATTRIBUTES cell say about its cost."""

import polars as pl

from rooflake.attributes import attribute_text
from rooflake.devices.profile import FIDELITIES
from rooflake.read.delimited.cells import recorded
from rooflake.schema.recorded import GROUP_PLACEMENT, PARAMETERS

_RENAMED = {"MinimalMatmul": "Matmul", "OptimizedConvNew": "Conv2d", "BinaryNg": "Binary"}
# Whole names only: LayerNormPreAllGather moves nothing between chips.
_COLLECTIVES = {
    "all_gather": "(Line)?AllGather(CommandProcessor)?(Async)?",
    "reduce_scatter": "(Llama)?ReduceScatter(Minimal)?(Async)?",
    "all_reduce": "AllReduce(Async)?",
    "all_to_all": "AllToAll(Async)?(Generic)?",
}
_FUSED = {
    "all_gather": "AllGather(Minimal)?Matmul(Async)?",
    "reduce_scatter": "MatmulReduceScatter(Async)?",
}
_TOPOLOGIES = {"Ring": "ring", "Linear": "line", "Mesh": "mesh_2d_no_wrap", "Torus": "torus_2d"}
# The enums that choose what a general op, such as Unary, computes.
_FUNCTION = (
    r"\b(?:(?:Unary|Binary|Ternary)OpType|(?:Reduce|Bcast)OpMath|LayerNormType|Pool2DType"
    r"|AccumulationOp|TransposeOpDim|UpdateCacheOpType)::\w+"
)

_OP, _SETTINGS = pl.col("op"), pl.col("settings")


def op_of(code: pl.Expr) -> pl.Expr:
    """Return the name that an op has in every release of tt-metal."""
    return code.str.replace(r"\B(DeviceOperation|Operation|Op)$", "").replace(_RENAMED)


def describe_ops(distinct: pl.DataFrame) -> pl.DataFrame:
    """Fill the common columns from `op_type`, `settings` and the described tensors."""
    fidelity = recorded(pl.col("math_fidelity"))
    parameters = _parameters()
    memory = {name: pl.col(name) for name in ("input_memory", "output_memory")}
    distinct = distinct.with_columns(op=op_of(pl.col("op_type"))).with_columns(
        PARAMETERS.record(parameters),
        plain=_kind(_COLLECTIVES),
        fused=_kind(_FUSED),
        math_fidelity=fidelity.str.to_lowercase().replace_strict(
            {name.lower(): name for name in FIDELITIES}, default=None
        ),
        function=_function(),
        context=attribute_text({"settings": _SETTINGS} | memory),
    )
    stated = {name: pl.col("parameters").struct.field(name) for name in parameters}
    distinct = distinct.with_columns(
        attributes=attribute_text(stated | {"function": pl.col("function")})
    )
    return _with_collectives(distinct).drop(
        "settings", "function", "plain", "fused", "^(in|out)put_(memory|first_.*|last_.*)$"
    )


def _kind(patterns: dict[str, str]) -> pl.Expr:
    return pl.coalesce(
        pl.when(_OP.str.contains(f"^{patterns[kind]}$")).then(pl.lit(kind)) for kind in patterns
    )


def _setting(name: str, value: str = r"(\d+)") -> pl.Expr:
    """Return a value written `'name': 'value'`, or `name=value` inside another."""
    return _SETTINGS.str.extract(rf"\b{name}_?(?:':\s*'|\s*=\s*){value}")


def _flag(name: str) -> pl.Expr:
    return _setting(name, r"(?i)(true|false|1|0)\b").str.contains("^[tT1]")


def _function() -> pl.Expr:
    """Return what a general op computes, such as `add+relu`."""
    older_relu = _flag("fuse_relu") | _setting("activation", "(relu)'").is_not_null()
    relu = pl.when(older_relu).then(pl.lit(" UnaryOpType::RELU")).otherwise(pl.lit(""))
    enums = pl.concat_str(_SETTINGS, relu).str.extract_all(_FUNCTION)
    names = enums.list.eval(pl.element().str.replace(".*::", "").str.to_lowercase())
    return names.list.unique().list.sort().list.join("+").replace("", None)


def _parameters() -> dict[str, pl.Expr]:
    """Return the settings that change cost. A default is NULL, as older reports do not state it."""
    convolves = _OP.str.starts_with("Conv")
    has_window = convolves | _OP.str.contains("Pool")
    attends = _OP.str.contains("SDPA|ScaledDotProductAttention")
    channels = _setting("input_tensor_shape", r"\{[\d;, ]*\b(\d+)\}")
    return {
        "transpose_a": pl.when(_flag("transpose_a")).then(True),
        "transpose_b": pl.when(_flag("transpose_b")).then(True),
        "kernel_h": pl.when(has_window).then(_setting("window_hw", r"\((\d+)")),
        "kernel_w": pl.when(has_window).then(_setting("window_hw", r"\(\d+[;,] ?(\d+)")),
        "in_channels": pl.when(convolves).then(channels),
        "groups": pl.when(convolves, _setting("groups") != "1").then(_setting("groups")),
        "causal": pl.when(attends).then(_flag("is_causal")),
        "window": pl.when(attends).then(_setting("sliding_window_size")),
        "ring_size": pl.when(attends).then(_setting("ring_size")),
    }


def _with_collectives(distinct: pl.DataFrame) -> pl.DataFrame:
    plain, fused = pl.col("plain"), pl.col("fused")
    collective = pl.coalesce(plain, fused)
    # A reduce-scatter lists its scratch space first, and its result last.
    growth = pl.col("output_last_elements") / pl.col("input_first_elements")
    by_volume = (
        pl.when(plain == "all_gather").then(growth).when(plain == "reduce_scatter").then(1 / growth)
    )
    group_size = pl.coalesce(
        # `ring_size` is the group's size on any topology.
        _setting("(?:ring_size|num_devices|ring_devices)").cast(pl.Int64, strict=False),
        pl.when((by_volume - by_volume.round()).abs() < 1e-9)
        .then(by_volume.round())
        .cast(pl.Int64, strict=False),
    )
    message = (
        pl.when(fused == "reduce_scatter").then("output_first_bytes").otherwise("input_first_bytes")
    )
    topology = _setting("topology", r"(?:\w+::)*(\w+)")
    placement = {
        "topology": topology.replace_strict(_TOPOLOGIES, default=None),
        "axis": _setting("cluster_axis"),
        "links": _setting("num_links"),
    }
    communicates = collective.is_not_null()
    return distinct.with_columns(
        pl.when(communicates).then(GROUP_PLACEMENT.record(placement)),
        op=pl.coalesce(plain, _OP),
        collective=collective,
        group_size=pl.when(communicates, group_size > 0).then(group_size),
        message_bytes=pl.when(communicates).then(message.cast(pl.Int64, strict=False)),
        placement=pl.when(communicates).then(attribute_text(placement)),
        assumption=pl.when(fused.is_not_null()).then(
            pl.lit("the fused collective is taken to move the op's first input, or its product")
        ),
    )
