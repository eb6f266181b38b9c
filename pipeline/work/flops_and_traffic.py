"""Run each op through its model's formula."""

from dataclasses import fields

import polars as pl

from rooflake.hbm.footprint import with_hbm_bytes
from rooflake.schema.derived import AMOUNTS, PRICES
from rooflake.tensors.columns import Value, coalesce, where
from rooflake.tensors.operands import Tensors, parse_tensors
from rooflake.tensors.text import SIDES
from rooflake.work.basis import MATRIX_SIZES, weakest, with_basis
from rooflake.work.model import Model, Work
from rooflake.work.op_table import ChosenModels, OpTable, choose_models
from rooflake.work.signature import with_signature


def with_flops_and_traffic(
    ops: pl.DataFrame, tensors: Tensors, models: ChosenModels
) -> pl.DataFrame:
    """Add each op's class, FLOPs, traffic and matrix sizes, and the basis that they rest on."""
    parameters, results = ops.select(pl.col("parameters").struct.unnest()), []
    for (number,), group in models.of_op.with_row_index("row").group_by("model"):
        model, rows = models.distinct[number], group["row"]
        work = model.apply(
            tensors.inputs.take(rows),
            tensors.outputs.take(rows),
            flops_per_element=group["flops_per_element"],
            parameters=parameters[rows],
        )
        results.append(group.select("row", **_columns_of(work, model)))
    stacked = pl.concat(results, rechunk=True)
    return with_basis(ops, stacked[stacked["row"].arg_sort()], tensors).with_columns(
        input_types=tensors.input_slots.types, output_types=tensors.output_slots.types
    )


def _columns_of(work: Work, model: Model) -> dict[str, pl.Expr]:
    def typed(value: Value, dtype: pl.DataType) -> pl.Expr:
        if isinstance(value, pl.Series) and value.dtype.is_float() and dtype.is_integer():
            value = value.round()
        return pl.lit(value).cast(dtype, strict=False)

    names = [field.name for field in fields(Work) if field.name != "caveats"]
    basis, detail = weakest(work.caveats)
    return {name: typed(getattr(work, name), PRICES.schema[name]) for name in names} | {
        "op_class": pl.lit(model.op_class),
        "in_place": pl.lit(bool(model.in_place)),
        "basis": basis,
        "detail": detail,
    }


def with_work(ops: pl.DataFrame, op_table: OpTable) -> pl.DataFrame:
    """Add the signature, HBM bytes, FLOPs and traffic, none of which needs a device or a budget."""
    models = choose_models(ops, op_table)
    tensors = parse_tensors(ops, models.take_scalars)
    ops = with_hbm_bytes(with_signature(ops, tensors), tensors, models.in_place)
    return with_flops_and_traffic(ops, tensors, models)


def with_logical_work(ops: pl.DataFrame, op_table: OpTable) -> pl.DataFrame:
    """Add the `logical_` amounts: the op's work without padding, and with no tensor on chip."""
    amounts = [column.name for column in AMOUNTS]
    differs = ops.select(
        pl.any_horizontal(pl.col("^(in|out)put_(logical_shapes|on_chip)$").is_not_null())
    ).to_series()
    if not differs.any():
        return ops.with_columns(pl.col(amounts).name.prefix("logical_"))
    unpadded = ops.filter(differs)
    for side in SIDES:
        unpadded = unpadded.with_columns(
            pl.coalesce(f"{side}_logical_shapes", f"{side}_shapes").alias(f"{side}_shapes"),
            pl.lit(None, pl.String).alias(f"{side}_on_chip"),
        )
    logical = with_work(unpadded, op_table)
    row = where(differs, differs.cum_sum().cast(pl.Int64) - 1)
    return ops.with_columns(
        **{
            f"logical_{name}": where(differs, logical[name].gather(row), ops[name])
            for name in amounts
        },
        **{name: coalesce(logical[name].gather(row), ops[name]) for name in MATRIX_SIZES},
    )
