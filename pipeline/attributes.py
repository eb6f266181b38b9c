"""The `name=value|name=value` text in which views, signatures and exports show an op's facts."""

from collections.abc import Mapping

import polars as pl

from rooflake.schema.table import Table
from rooflake.tensors.columns import where


def attribute_text(values: Mapping[str, pl.Expr]) -> pl.Expr:
    """Join the values that are not NULL, in name order. The text is NULL when there are none."""
    pairs = [
        pl.lit(f"{name}=") + values[name].cast(pl.String).str.replace_all("|", "/", literal=True)
        for name in sorted(values)
    ]
    joined = pl.concat_str(pairs or [pl.lit("")], separator="|", ignore_nulls=True)
    return pl.when(joined != "").then(joined)


def split_attributes(text: pl.Series) -> dict[str, pl.Series]:
    """Return a column of values for each name that any row of `text` has, in name order."""
    pairs = (
        pl.DataFrame({"pair": text.str.split("|")})
        .with_row_index("row")
        .drop_nulls()
        .explode("pair")
        .select("row", pl.col("pair").str.splitn("=", 2).struct.rename_fields(["name", "value"]))
        .unnest("pair")
        .drop_nulls()
    )
    return {
        name: text.clear(len(text)).scatter(found["row"], found["value"]).alias(name)
        for (name,), found in sorted(pairs.partition_by("name", as_dict=True).items())
    }


def parse_record(record: Table, text: pl.Series) -> pl.Expr:
    """Return a record's struct column from text that names its fields."""
    stated = split_attributes(text)
    names = stated.keys() & record.schema.keys()
    return record.record({name: parse_value(stated[name], record.schema[name]) for name in names})


def parse_value(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Convert an attribute to a flag, a number from 0 or a list of counts. NULL if it is none."""
    if dtype == pl.Boolean:
        return text.str.to_lowercase().is_in(["true", "1"])
    if isinstance(dtype, pl.List):
        listed = text.str.strip_chars('[]()" ').str.replace_all(r"\s*[,;]\s*|\s+", ",")
        numbers = listed.str.split(",").cast(pl.List(pl.Float64), strict=False)
        counts = numbers.cast(pl.List(pl.UInt32), strict=False)
        return where(counts.list.drop_nulls().list.len() == counts.list.len(), counts).cast(dtype)
    if dtype.is_numeric():
        number = text.cast(pl.Float64, strict=False)
        return where(number.is_finite() & (number >= 0), number).cast(dtype, strict=False)
    return text
