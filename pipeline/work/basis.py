"""The basis of an op's work: whether it is exact, a lower bound, assumed or unknown, and why."""

from collections.abc import Sequence

import polars as pl

from rooflake.sql import BASES
from rooflake.tensors.columns import coalesce, where
from rooflake.tensors.operands import Tensors
from rooflake.work.model import Caveat

MATRIX_SIZES = ("batch", "m", "n", "k")


def weakest(caveats: Sequence[Caveat]) -> tuple[pl.Expr, pl.Expr]:
    """Return the weakest basis that applies, as its position in BASES, and every reason."""
    positions, reasons = [], []
    for basis, reason, applies in caveats:
        if applies is None or applies.any():
            when = pl.when(True if applies is None else applies)
            positions.append(when.then(BASES.index(basis)))
            reasons.append(when.then(pl.lit(reason)))
    if not reasons:
        return pl.lit(0, pl.UInt8), pl.lit(None, pl.String)
    joined = pl.concat_str(reasons, separator="; ", ignore_nulls=True)
    return pl.max_horizontal(0, *positions).cast(pl.UInt8), pl.when(joined != "").then(joined)


def with_basis(ops: pl.DataFrame, results: pl.DataFrame, tensors: Tensors) -> pl.DataFrame:
    """Add the formulas' `results` and their basis. What the file states wins over a formula."""
    sized, is_collective = ops["hbm_bytes"].is_not_null(), results["op_class"] == "collective"
    columns = {"op_class": results["op_class"], "unknown_dtypes": _unknown_dtypes(tensors)}
    for name in (*MATRIX_SIZES, "compute_dtype", "vector_dtype", "traffic_bytes"):
        columns[name] = where(sized, results[name])
    for name in ("matrix_flops", "vector_flops"):
        columns[name] = where((sized & results[name].is_finite()) | is_collective, results[name])
    for name in ("collective", "group_size", "message_bytes"):
        columns[name] = coalesce(ops[name], results[name])
    columns["traffic_bytes"] = coalesce(ops["counted_traffic_bytes"], columns["traffic_bytes"])
    ops = ops.with_columns(**columns)
    basis, detail = weakest(_caveats(ops, results, tensors))
    return ops.with_columns(
        pl.col("unknown_dtypes").replace("", None),
        work_basis=basis.replace_strict(dict(enumerate(BASES)), return_dtype=pl.String),
        work_detail=detail,
    )


def _caveats(ops: pl.DataFrame, results: pl.DataFrame, tensors: Tensors) -> list[Caveat]:
    """Return the formula's own caveats, and then those that hold for every family."""
    has_inputs, has_outputs = tensors.has_inputs, tensors.has_outputs
    sized, is_collective = ops["hbm_bytes"].is_not_null(), ops["op_class"] == "collective"
    shapeless = ~has_inputs & ~has_outputs & ~is_collective
    no_traffic, dtypes = ops["traffic_bytes"].is_null(), ops["unknown_dtypes"]
    no_flops = ops["matrix_flops"].is_null() | ops["vector_flops"].is_null()
    misfit = sized & (no_traffic | (no_flops & (ops["op_class"] != "unknown")))
    no_message = ops["group_size"].is_null() | ops["message_bytes"].is_null()
    no_message &= is_collective | ops["collective"].is_not_null()
    no_outputs = has_inputs & ~has_outputs & ~results["in_place"] & ~is_collective
    return [
        *(
            Caveat(basis, results["detail"], sized & ~misfit & (results["basis"] == position))
            for position, basis in enumerate(BASES[1:], start=1)
        ),
        Caveat("unknown", "the tensors are too large to count in 64 bits", ops["too_large"]),
        Caveat("unknown", "the row has no shapes", shapeless & no_traffic),
        Caveat("lower_bound", "no shapes: only the counted traffic", shapeless & ~no_traffic),
        Caveat("unknown", "the shapes do not fit the op", misfit),
        Caveat("unknown", "the collective's group or message size is not recorded", no_message),
        Caveat("lower_bound", "the inputs are not recorded", has_outputs & ~has_inputs),
        Caveat("lower_bound", "the outputs are not recorded", no_outputs),
        Caveat("assumed", "a missing dtype is taken as float16", dtypes == ""),
        Caveat("assumed", "unknown dtype " + dtypes + " is taken as float16", dtypes != ""),
        Caveat("assumed", ops["assumption"], ops["assumption"].is_not_null()),
    ]


def _unknown_dtypes(tensors: Tensors) -> pl.Series:
    """Return each op's unknown dtype names, or empty text if it only has a missing one."""
    name = pl.col("name")
    found = pl.concat([tensors.inputs.unknown_dtypes(), tensors.outputs.unknown_dtypes()])
    found = found.group_by("row").agg(name.filter(name != "").unique().sort().str.join(";"))
    rows = pl.int_range(len(tensors.inputs.count), dtype=pl.UInt32, eager=True)
    return rows.replace_strict(found["row"], found["name"], default=None, return_dtype=pl.String)
