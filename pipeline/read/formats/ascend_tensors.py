"""The six tensor columns that every Ascend table has."""

import polars as pl

from rooflake.read.cells import Field

TENSOR_FIELDS = {
    f"{side.lower()}_{column}": Field("text", [f"{side} {title}"])
    for side in ("Input", "Output")
    for column, title in (("shapes", "Shapes"), ("dtypes", "Data Types"), ("formats", "Formats"))
}


def clean_tensors(descriptions: pl.DataFrame) -> pl.DataFrame:
    """Take out the inner quotes, and make NULL of what was not recorded."""
    cells = pl.col(list(TENSOR_FIELDS))
    descriptions = descriptions.with_columns(cells.str.strip_chars('" \t\r\n'))
    cleaned = []
    for side in ("input", "output"):
        shapes, dtypes, formats = (pl.col(f"{side}_{it}") for it in ("shapes", "dtypes", "formats"))
        # A blank shape beside a dtype is one scalar.
        scalar = shapes.fill_null("") == ""
        cleaned += [
            pl.when(scalar & _is_recorded(dtypes))
            .then(pl.lit(""))
            .when(_is_recorded(shapes))
            .then(shapes)
            .alias(f"{side}_shapes"),
            pl.when(_is_recorded(dtypes)).then(dtypes),
            pl.when(_is_recorded(formats)).then(formats),
        ]
    return descriptions.with_columns(cleaned)


def _is_recorded(cell: pl.Expr) -> pl.Expr:
    return (cell != "") & (cell != "N/A") & (cell != "n/a")
