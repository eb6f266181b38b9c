"""Run each description through its op's model."""

from dataclasses import fields

import polars as pl

from rooflake.hbm.footprint import footprint
from rooflake.schema.judgements import WORK
from rooflake.tensors.columns import Value, first, where
from rooflake.tensors.operands import Operands, parse_operands
from rooflake.tensors.text import SIDES
from rooflake.work.basis import SIZES, weakest, with_basis
from rooflake.work.families import collective
from rooflake.work.lookup import Entry, look_up
from rooflake.work.model import Model, Ops, Work
from rooflake.work.signature import signature

_AMOUNTS = ("hbm_bytes", "traffic_bytes", "matrix_flops", "vector_flops")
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
            *(first(logical[it].gather(at), ran[it]).alias(it) for it in SIZES),
        )
    return descriptions.with_columns(*ran.select(*WORK.schema, *_COLLECTIVE, "signature"))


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
    return with_basis(answered, descriptions)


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
    basis, detail = weakest(answer.caveats)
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


def _unknown_dtypes(inputs: Operands, outputs: Operands) -> pl.Series:
    """Each row's unknown dtype names; an empty text if the only trouble is a missing one."""
    name = pl.col("name")
    found = pl.concat([inputs.unknown_dtypes(), outputs.unknown_dtypes()])
    found = found.group_by("row").agg(name.filter(name != "").unique().sort().str.join(";"))
    rows = pl.int_range(len(inputs.count), dtype=pl.UInt32, eager=True)
    return rows.replace_strict(found["row"], found["name"], default=None, return_dtype=pl.String)
