"""The seven columns that a Tenstorrent report gives each tensor."""

import re

import polars as pl

from rooflake.read.delimited.cells import DecimalMark, Field, plain_number
from rooflake.read.delimited.sheet import Sheet
from rooflake.tensors.columns import per_name
from rooflake.tensors.dtypes import dtype_bytes
from rooflake.tensors.text import SIDES

_DIMS = ("w", "z", "y", "x")
_PARTS = (*_DIMS, "layout", "datatype", "memory")
_SLOT = re.compile(r"(input|output)(\d{1,3})(?:[wzyx](?:pad\[logical\])?|layout|datatype|memory)")


def tensor_fields(sheet: Sheet) -> dict[str, Field]:
    """Return a field, such as `input 0 w`, for each column of each slot that the header has."""
    matches = map(_SLOT.fullmatch, sheet.header.keys)
    slots = sorted({(match[1], int(match[2])) for match in matches if match})
    fields = {}
    for side, slot in slots:
        for part in _PARTS:
            name = f"{side}_{slot}_{part}".upper()
            fields[f"{side} {slot} {part}"] = Field(
                "text", [name, f"{name}_PAD[LOGICAL]"], required=part in _DIMS
            )
    return fields


def describe_tensors(distinct: pl.DataFrame, mark: DecimalMark) -> pl.DataFrame:
    """Replace those fields with the common tensor columns, and a `fault` where one is unreadable.

    For sizing collectives, each side also gets `first_bytes`, `first_elements` and `last_elements`.
    """
    cells = [column for column in distinct.columns if " " in column]
    tensors = _parsed(_one_row_per_tensor(distinct, cells), mark)
    shape, logical = pl.col("shape"), pl.col("logical_shape")
    sides = tensors.group_by("description_id", "side").agg(
        shapes=shape.str.join(";"),
        logical_shapes=pl.when((logical != shape).any()).then(logical.str.join(";")),
        dtypes=pl.col("datatype").str.join(";"),
        formats=pl.col("layout").str.join(";"),
        on_chip=pl.when(pl.col("on_chip").any()).then(pl.col("on_chip").cast(int).str.join(";")),
        memory=pl.col("memory").str.join(";"),
        first_bytes=pl.col("bytes").first(),
        first_elements=pl.col("logical_elements").first(),
        last_elements=pl.col("logical_elements").last(),
        fault=pl.col("fault").drop_nulls().first(),
    )
    described = distinct.drop(cells)
    for side in SIDES:
        columns = sides.filter(side=side).select(
            "description_id", pl.exclude("description_id", "side").name.prefix(f"{side}_")
        )
        described = described.join(columns, "description_id", "left", maintain_order="left")
    faults = [f"{side}_fault" for side in SIDES]
    return described.with_columns(fault=pl.coalesce(faults)).drop(faults)


def _one_row_per_tensor(distinct: pl.DataFrame, cells: list[str]) -> pl.DataFrame:
    names = ("side", "slot", *_PARTS)
    tables = [pl.DataFrame(schema={"description_id": pl.Int64} | dict.fromkeys(names, pl.String))]
    for slot in dict.fromkeys(cell.rpartition(" ")[0] for cell in cells):
        tables.append(
            distinct.select(
                "description_id",
                side=pl.lit(slot.split()[0]),
                slot=pl.lit(slot.replace(" ", "_").upper()),
                **{part: f"{slot} {part}" for part in _PARTS},
            )
        )
    tensors = pl.concat(tables, rechunk=True)
    tensors = tensors.with_columns(pl.col(_PARTS).str.strip_chars().fill_null(""))
    return tensors.filter(pl.any_horizontal(pl.col(_PARTS) != ""))


def _parsed(tensors: pl.DataFrame, mark: DecimalMark) -> pl.DataFrame:
    """Parse dimensions: `32` in older reports, and `32[19]`, padded and logical, in newer ones."""
    cell = pl.col("cell")
    # A data frame or a spreadsheet saves a bare dimension as `1280.0` or `1,280`.
    sizes = plain_number(cell, mark).str.extract_groups(r"^(\d+)(?:\.0*|\s*\[(\d+)\])?$")
    cells = pl.concat([tensors[dim] for dim in _DIMS], how="vertical").unique()
    known = cells.to_frame("cell").select(cell, sizes.struct.unnest())
    padded = known["1"].cast(pl.Int64, strict=False)
    unpadded = known["2"].fill_null(known["1"]).cast(pl.Int64, strict=False)
    stored = [pl.col(dim).replace_strict(cells, padded, return_dtype=pl.Int64) for dim in _DIMS]
    logical = [pl.col(dim).replace_strict(cells, unpadded, return_dtype=pl.Int64) for dim in _DIMS]
    faults = (
        pl.when(size.is_null() | part.is_null()).then(
            pl.format(
                f"{{}}_{dim.upper()} is '{{}}', not a size such as 32 or 32[19]",
                "slot",
                pl.col(dim).str.head(80),
            )
        )
        for dim, size, part in zip(_DIMS, stored, logical, strict=True)
    )
    element_bytes = per_name(tensors["datatype"], lambda name: float(dtype_bytes(name)), pl.Float64)
    return tensors.with_columns(
        shape=pl.concat_str(stored, separator=","),
        logical_shape=pl.concat_str(logical, separator=","),
        bytes=(_product(stored) * element_bytes).ceil(),
        logical_elements=_product(logical),
        on_chip=pl.col("memory").str.contains("(?i)(^|_)L1(_|$)"),
        fault=pl.coalesce(faults),
    )


def _product(dims: list[pl.Expr]) -> pl.Expr:
    w, z, y, x = (dim.cast(pl.Float64) for dim in dims)
    return w * z * y * x
