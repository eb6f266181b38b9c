"""What each amount rests on, and the rules about it that hold for every family."""

from collections.abc import Sequence

import polars as pl

from rooflake.tensors.columns import first, where
from rooflake.work.model import BASES, Caveat

SIZES = ("batch", "m", "n", "k")


def weakest(caveats: Sequence[Caveat]) -> tuple[pl.Expr, pl.Expr]:
    """The weakest basis, as its place in BASES, and every reason."""
    raised = [it for it in caveats if it.applies is None or it.applies.any()]
    if not raised:
        return pl.lit(0, pl.UInt8), pl.lit(None, pl.String)
    conditions = [pl.when(True if it.applies is None else it.applies) for it in raised]
    places = (when.then(BASES.index(it.basis)) for when, it in zip(conditions, raised, strict=True))
    reasons = (when.then(pl.lit(it.reason)) for when, it in zip(conditions, raised, strict=True))
    joined = pl.concat_str(reasons, separator="; ", ignore_nulls=True)
    return pl.max_horizontal(0, *places).cast(pl.UInt8), pl.when(joined != "").then(joined)


def with_basis(answers: pl.DataFrame, descriptions: pl.DataFrame) -> pl.DataFrame:
    """Void the models' answers for rows with no tensors or too large ones, and give the basis."""
    has_tensors = answers["has_inputs"] | answers["has_outputs"]
    too_large = answers["hbm_bytes"].is_null()
    modelled = has_tensors & ~too_large
    is_collective = answers["op_class"] == "collective"
    judged = answers.with_columns(
        *(
            where(modelled, answers[it]).alias(it)
            for it in (*SIZES, "compute_dtype", "vector_dtype")
        ),
        *(
            where((modelled & answers[it].is_finite()) | is_collective, answers[it]).alias(it)
            for it in ("matrix_flops", "vector_flops")
        ),
        *(
            first(descriptions[it], answers[it]).alias(it)
            for it in ("collective", "group_size", "message_bytes")
        ),
        hbm_bytes=where(has_tensors, answers["hbm_bytes"]),
        traffic_bytes=first(
            descriptions["counted_traffic_bytes"], where(modelled, answers["traffic_bytes"])
        ),
        too_large=too_large,
        modelled=modelled,
    )
    basis, detail = weakest(_caveats(judged, descriptions["assumption"]))
    return judged.with_columns(
        pl.col("unknown_dtypes").replace("", None),
        work_basis=basis.replace_strict(dict(enumerate(BASES)), return_dtype=pl.String),
        work_detail=detail,
    )


def _caveats(rows: pl.DataFrame, assumption: pl.Series) -> list[Caveat]:
    has_inputs, has_outputs, modelled = rows["has_inputs"], rows["has_outputs"], rows["modelled"]
    is_collective = rows["op_class"] == "collective"
    shapeless = ~has_inputs & ~has_outputs & ~is_collective
    no_traffic, dtypes = rows["traffic_bytes"].is_null(), rows["unknown_dtypes"]
    no_flops = rows["matrix_flops"].is_null() | rows["vector_flops"].is_null()
    misfit = modelled & (no_traffic | (no_flops & (rows["op_class"] != "unknown")))
    unsized = rows["group_size"].is_null() | rows["message_bytes"].is_null()
    unsized &= is_collective | rows["collective"].is_not_null()
    no_outputs = has_inputs & ~has_outputs & ~rows["in_place"] & ~is_collective
    return [
        *(
            Caveat(basis, rows["detail"], modelled & ~misfit & (rows["basis"] == place))
            for place, basis in enumerate(BASES[1:], start=1)
        ),
        Caveat("unknown", "the tensors are too large to count in 64 bits", rows["too_large"]),
        Caveat("unknown", "the row has no shapes", shapeless & no_traffic),
        Caveat("lower_bound", "no shapes: only the counted traffic", shapeless & ~no_traffic),
        Caveat("unknown", "the shapes do not fit the op", misfit),
        Caveat("unknown", "the collective's group or message size is not recorded", unsized),
        Caveat("lower_bound", "the inputs are not recorded", has_outputs & ~has_inputs),
        Caveat("lower_bound", "the outputs are not recorded", no_outputs),
        Caveat("assumed", "a missing dtype is taken as float16", dtypes == ""),
        Caveat("assumed", "unknown dtype " + dtypes + " is taken as float16", dtypes != ""),
        Caveat("assumed", assumption, assumption.is_not_null()),
    ]
