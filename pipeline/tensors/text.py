"""Normalise the text of shape, dtype and format cells, and find those that cannot be read."""

from collections.abc import Iterator, Mapping
from itertools import product

import polars as pl

SIDES = ("input", "output")

# No leading zero: `4,096` is a spreadsheet's way to write one number, not two dimensions.
_DIMENSION = "(?:0|[1-9][0-9]*)"
_SHAPE = f"(?:{_DIMENSION}(?:,{_DIMENSION})*)?"
_SHAPES = f"^{_SHAPE}(?:;{_SHAPE})*$"
_QUOTED_CHARACTERS = 80
MOST_TENSORS = 4096
"""On each side of one op."""
MOST_DIMENSIONS = 64


def tidy(descriptions: pl.DataFrame) -> pl.DataFrame:
    """Normalise the tensor text, and add `fault` and its `rule` to rows that cannot be read."""
    columns, faults = [], []
    for side in SIDES:
        for name in (f"{side}_dtypes", f"{side}_formats"):
            if descriptions[name].str.contains(r'[\s",]').any():
                columns.append(_names(pl.col(name)))
        for name in (f"{side}_shapes", f"{side}_logical_shapes"):
            if not descriptions[name].str.contains(_SHAPES).all():
                shapes = _shapes(pl.col(name))
                columns.append(shapes)
                faults.append(pl.when(~shapes.str.contains(_SHAPES)).then(_fault(name)))
    no_fault = pl.lit(None, pl.String)
    tidied = descriptions.with_columns(*columns, fault=pl.coalesce(*faults, no_fault))
    past_limit = pl.coalesce(*_past_limits(tidied), no_fault)
    return tidied.with_columns(
        fault=pl.coalesce(past_limit, "fault"),
        rule=pl.when(past_limit.is_not_null())
        .then(pl.lit("tensor_limit"))
        .when(pl.col("fault").is_not_null())
        .then(pl.lit("bad_shape")),
    )


def _past_limits(descriptions: pl.DataFrame) -> Iterator[pl.Expr]:
    for name in map("_".join, product(SIDES, ("shapes", "logical_shapes", "dtypes"))):
        cell, title = pl.col(name), name.replace("_", " ")
        if (descriptions[name].str.len_bytes() > MOST_DIMENSIONS).any():
            many = cell.str.count_matches(";", literal=True) >= MOST_TENSORS
            deep = cell.str.contains(f"(?:,[0-9]+){{{MOST_DIMENSIONS}}}")
            yield pl.when(many).then(
                pl.lit(f"{title} list more than the limit of {MOST_TENSORS:,} tensors")
            )
            yield pl.when(deep).then(
                pl.lit(f"{title} have more than the limit of {MOST_DIMENSIONS} dimensions")
            )


def parse_dtypes(cell: str | None) -> list[str]:
    """Split a cell of dtype names at `;` or spaces. An empty slot keeps its place."""
    names: str = pl.select(_names(pl.lit(cell or "", pl.String))).item()
    return names.split(";") if names else []


def dtypes_of_row(row: Mapping[str, str | None]) -> tuple[list[str], list[str]]:
    """Return the input and output dtype names in one row of an Ascend table."""
    return parse_dtypes(row.get("Input Data Types")), parse_dtypes(row.get("Output Data Types"))


def _names(cell: pl.Expr) -> pl.Expr:
    bare = cell.str.replace_all('"', "", literal=True).str.strip_chars()
    return bare.str.replace_all(r"\s*[;,]\s*|\s+", ";")


def _shapes(cell: pl.Expr) -> pl.Expr:
    # Only spaces beside a separator go, so that `4096 1024` never becomes one number.
    bare = cell.str.strip_chars().str.replace_all(r"\s*([;,])\s*", "$1")
    return bare.str.replace_all(r"\B\(\)\B", "")


def _fault(name: str) -> pl.Expr:
    cell = pl.col(name)
    cut = pl.when(cell.str.len_chars() > _QUOTED_CHARACTERS).then(pl.lit("..."))
    advice = pl.when(cell.str.contains(r"[0-9][.Ee/][-+]?[0-9]|,0[0-9]")).then(
        pl.lit("; if a spreadsheet saved this file, use the profiler's own copy")
    )
    return pl.concat_str(
        pl.lit(f"{name.replace('_', ' ')} '"),
        cell.str.head(_QUOTED_CHARACTERS),
        cut,
        pl.lit("' are not lists of whole numbers like 2,3;4"),
        advice,
        ignore_nulls=True,
    )
