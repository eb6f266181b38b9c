"""The six tensor columns that every Ascend table has."""

import polars as pl

from rooflake.read.delimited.cells import Field
from rooflake.read.delimited.sheet import Sheet

TENSOR_FIELDS = {
    f"{side.lower()}_{column}": Field("text", [f"{side} {title}"])
    for side in ("Input", "Output")
    for column, title in (("shapes", "Shapes"), ("dtypes", "Data Types"), ("formats", "Formats"))
}


def refuse_misspelt_tensors(sheet: Sheet) -> None:
    for field in TENSOR_FIELDS.values():
        sheet.refuse_lookalikes(*field.titles)


def clean_tensors(descriptions: pl.DataFrame) -> pl.DataFrame:
    """Take out the inner quotes, and make NULL of what was not recorded."""
    bare = pl.col(list(TENSOR_FIELDS)).str.strip_chars('" \t\r\n')
    return descriptions.with_columns(bare).with_columns(*_cleaned("input"), *_cleaned("output"))


def _cleaned(side: str) -> list[pl.Expr]:
    shapes, dtypes, formats = (pl.col(f"{side}_{name}") for name in ("shapes", "dtypes", "formats"))
    is_one_scalar = (shapes.fill_null("") == "") & _is_recorded(dtypes)
    return [
        pl.when(_is_recorded(shapes)).then(shapes).when(is_one_scalar).then(pl.lit("")),
        pl.when(_is_recorded(dtypes)).then(dtypes),
        pl.when(_is_recorded(formats)).then(formats),
    ]


def _is_recorded(cell: pl.Expr) -> pl.Expr:
    return (cell != "") & (cell != "N/A") & (cell != "n/a")
