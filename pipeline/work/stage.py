"""Run each description through its op's model."""

from dataclasses import fields

import polars as pl

from rooflake.hbm.footprint import footprint
from rooflake.schema.judgements import WORK
from rooflake.tensors.columns import Value, first, where
from rooflake.tensors.operands import Operands, parse_operands
from rooflake.tensors.text import SIDES
from rooflake.work.catalogue import Entry, look_up
from rooflake.work.families import collective
from rooflake.work.model import BASES, Caveat, Model, Ops, Work
from rooflake.work.signature import signature

_AMOUNTS = ("hbm_bytes", "traffic_bytes", "matrix_flops", "vector_flops")
_SIZES = ("batch", "m", "n", "k")
_COLLECTIVE = {"collective": pl.String(), "group_size": pl.Int64(), "message_bytes": pl.Int64()}
_ANSWERS = {it.name: (WORK.schema | _COLLECTIVE).get(it.name) for it in fields(Work)}
# These take no scalar operands, so an empty slot is an absent tensor whatever its dtype says.
_NO_SCALARS = ("attention", "matmul", "moe")


def work(descriptions: pl.DataFrame) -> pl.DataFrame:
    """Add the WORK columns and `signature` to tidy descriptions that have no fault."""
    if descriptions.is_empty():
        return descriptions.with_columns(*WORK.empty(), signature=pl.lit(None, pl.String))
    ran = _measure(descriptions)
    ran = ran.with_columns(pl.col(_AMOUNTS).name.prefix("logical_"))
    differs = descriptions.select(
        pl.any_horizontal(pl.col("^.*put_(logical_shapes|on_chip)$").is_not_null())
    ).to_series()
    if differs.any():
        logical = _measure(_as_logical(descriptions.filter(differs)))
        at = where(differs, differs.cum_sum().cast(pl.Int64) - 1)
        ran = ran.with_columns(
            *(
                where(differs, logical[it].gather(at), ran[it]).alias(f"logical_{it}")
                for it in _AMOUNTS
            ),
            *(first(logical[it].gather(at), ran[it]).alias(it) for it in _SIZES),
        )
    return descriptions.with_columns(*ran)


def _as_logical(descriptions: pl.DataFrame) -> pl.DataFrame:
    return descriptions.with_columns(
        *(
            pl.coalesce(f"{it}_logical_shapes", f"{it}_shapes").alias(f"{it}_shapes")
            for it in SIDES
        ),
        *(pl.lit(None, pl.String).alias(f"{it}_on_chip") for it in SIDES),
    )


def _measure(descriptions: pl.DataFrame) -> pl.DataFrame:
    models, rows = _choose_models(descriptions)
    has_scalars = pl.Series([it.op_class not in _NO_SCALARS for it in models]).gather(rows["model"])
    inputs, input_slots = parse_operands(descriptions, "input", has_scalars)
    outputs, output_slots = parse_operands(descriptions, "output", has_scalars)
    answers = []
    for (number,), group in rows.partition_by("model", as_dict=True).items():
        model, at = models[number], group["row"]
        answers.append(
            _answer(model, Ops(group, inputs.take(at), outputs.take(at), model.in_place))
        )
    answered = pl.concat(answers, rechunk=True)
    answered = answered[answered["row"].arg_sort()].with_columns(
        input_types=input_slots.types,
        output_types=output_slots.types,
        signature=signature(descriptions, input_slots, output_slots),
        has_inputs=(inputs.count > 0) & (input_slots.identity != ""),
        has_outputs=(outputs.count > 0) & (output_slots.identity != ""),
        unknown_dtypes=_unknown_dtypes(inputs, outputs),
    )
    return _judge(answered, descriptions)


def _choose_models(descriptions: pl.DataFrame) -> tuple[list[Model], pl.DataFrame]:
    """The models that are needed, and for each row the number of its own."""
    keys = descriptions.select(
        pl.col("op").fill_null(""), "attributes", communicates=pl.col("collective").is_not_null()
    )
    kinds = keys.select("op", "communicates").unique()
    entries = [_entry(op, communicates) for op, communicates in kinds.iter_rows()]
    models = list(dict.fromkeys(it.model for it in entries))
    kinds = kinds.with_columns(
        model=pl.Series([models.index(it.model) for it in entries], dtype=pl.UInt32),
        flops_per_element=pl.Series([it.flops_per_element for it in entries]),
    )
    rows = keys.join(kinds, on=["op", "communicates"], maintain_order="left")
    return models, rows.drop("op", "communicates").with_row_index("row")


def _entry(op: str, communicates: bool) -> Entry:
    entry = look_up(op)
    return Entry(collective.MODEL) if communicates and entry.model.op_class == "unknown" else entry


def _answer(model: Model, ops: Ops) -> pl.DataFrame:
    answer = model.formula(ops)
    basis, detail = _weakest(answer.caveats)
    return ops.rows.select(
        "row",
        *(
            _column(getattr(answer, name), dtype).alias(name)
            for name, dtype in _ANSWERS.items()
            if dtype is not None
        ),
        op_class=pl.lit(model.op_class),
        hbm_bytes=footprint(ops.inputs, ops.outputs, model.in_place),
        in_place=bool(model.in_place),
        basis=basis,
        detail=detail,
    )


def _column(value: Value, dtype: pl.DataType) -> pl.Expr:
    if isinstance(value, pl.Series) and value.dtype.is_float() and dtype.is_integer():
        value = value.round()
    return pl.lit(value).cast(dtype, strict=False)


def _weakest(caveats: "list[Caveat] | tuple[Caveat, ...]") -> tuple[pl.Expr, pl.Expr]:
    """The weakest basis, as its place in BASES, and every reason."""
    raised = [
        it for it in caveats if it.applies is True or (it.applies is not False and it.applies.any())
    ]
    places = [pl.when(it.applies).then(BASES.index(it.basis)) for it in raised]
    reasons = [pl.when(it.applies).then(pl.lit(it.reason)) for it in raised]
    if not raised:
        return pl.lit(0, pl.UInt8), pl.lit(None, pl.String)
    joined = pl.concat_str(reasons, separator="; ", ignore_nulls=True)
    return pl.max_horizontal(0, *places).cast(pl.UInt8), joined.replace("", None)


def _unknown_dtypes(inputs: Operands, outputs: Operands) -> pl.Series:
    """Each row's unknown dtype names; an empty text if the only trouble is a missing one."""
    name = pl.col("name")
    found = pl.concat([inputs.unknown_dtypes(), outputs.unknown_dtypes()])
    found = found.group_by("row").agg(name.filter(name != "").unique().sort().str.join(";"))
    rows = pl.int_range(len(inputs.count), dtype=pl.UInt32, eager=True)
    return rows.replace_strict(found["row"], found["name"], default=None, return_dtype=pl.String)


def _judge(answered: pl.DataFrame, descriptions: pl.DataFrame) -> pl.DataFrame:
    """Apply the rules that hold for every family: no tensors, too large, assumed sizes."""
    has_inputs, has_outputs = answered["has_inputs"], answered["has_outputs"]
    has_tensors = has_inputs | has_outputs
    too_large = answered["hbm_bytes"].is_null()
    modelled = has_tensors & ~too_large
    is_collective = answered["op_class"] == "collective"
    counted, assumption = descriptions["counted_traffic_bytes"], descriptions["assumption"]
    unknown = answered["unknown_dtypes"]
    links = {it: first(descriptions[it], answered[it]) for it in _COLLECTIVE}
    unsized = links["group_size"].is_null() | links["message_bytes"].is_null()
    communicates = descriptions["collective"].is_not_null()
    bare = ~has_tensors & ~is_collective
    amounts = {
        "hbm_bytes": where(has_tensors, answered["hbm_bytes"]),
        "traffic_bytes": first(counted, where(modelled, answered["traffic_bytes"])),
        **{
            it: where((modelled & answered[it].is_finite()) | is_collective, answered[it])
            for it in ("matrix_flops", "vector_flops")
        },
    }
    lost = amounts["matrix_flops"].is_null() | amounts["traffic_bytes"].is_null()
    caveats = [
        *(
            Caveat(basis, answered["detail"], modelled & (answered["basis"] == place))
            for place, basis in enumerate(BASES)
            if place
        ),
        Caveat("unknown", "the tensors are too large to count in 64 bits", too_large),
        Caveat("unknown", "the row has no shapes", bare & counted.is_null()),
        Caveat("lower_bound", "counted traffic only: no shapes", bare & counted.is_not_null()),
        Caveat(
            "unknown",
            "the shapes do not fit the op",
            modelled & lost & (answered["op_class"] != "unknown"),
        ),
        Caveat(
            "unknown",
            "the collective's group or message size is not recorded",
            (communicates & unsized) | (is_collective & ~communicates & ~has_tensors),
        ),
        Caveat("lower_bound", "the inputs are not recorded", has_outputs & ~has_inputs),
        Caveat(
            "lower_bound",
            "the outputs are not recorded",
            has_inputs & ~has_outputs & ~answered["in_place"] & ~communicates,
        ),
        Caveat("assumed", "a missing dtype counts as 2 bytes", unknown == ""),
        Caveat("assumed", "unknown dtype " + unknown + " counts as 2 bytes", unknown != ""),
        Caveat("assumed", assumption, assumption.is_not_null()),
    ]
    basis, detail = _weakest(caveats)
    return answered.select(
        "op_class",
        "input_types",
        "output_types",
        "signature",
        *(
            where(modelled, answered[it]).alias(it)
            for it in (*_SIZES, "compute_dtype", "vector_dtype")
        ),
        **amounts,
        **links,
        unknown_dtypes=unknown.replace("", None),
        too_large=too_large,
        work_basis=pl.lit(pl.Series(BASES)).gather(basis),
        work_detail=detail,
    )
