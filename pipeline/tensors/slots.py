"""The dtype, format and place of each slot, worked out once for all rows that spell them alike."""

from dataclasses import dataclass

import polars as pl

from rooflake.tensors.columns import per_name, starts, where
from rooflake.tensors.dtypes import ABSENT, canonical_dtype, dtype_bytes, is_known

_FORMAT_SPELLINGS = {"": "ND", "NULL": "ND", "DEFAULT": "ND", "FRAC_NZ": "FRACTAL_NZ"}


def canonical_format(name: str) -> str:
    """Return rooflake's name for a memory layout."""
    # A suffix such as `:4` is a group count, so `:1` says nothing.
    bare = name.upper().removeprefix("FORMAT_").removesuffix("_").removesuffix(":1")
    return _FORMAT_SPELLINGS.get(bare, bare)


@dataclass(frozen=True)
class Slots:
    """The dtypes and formats on one side of each op. A slot is a position in its tensor list."""

    table: pl.DataFrame
    """A row for each slot of each distinct spelling. The other columns have one for each op."""
    start: pl.Series
    types: pl.Series
    """Canonical dtypes, split by `;`."""
    identity: pl.Series
    """The slots' part of the signature; empty when every slot is absent."""


def parse_slots(spellings: pl.DataFrame) -> Slots:
    """Parse the columns `dtypes`, `fallback_dtypes`, `formats` and `on_chip`.

    `count` is the number of shapes, NULL without any. A slot after the first `operands` whose dtype
    is undefined is an optional tensor that was not passed. `takes_scalars` is false for ops whose
    trailing empty slots are all of that kind, whatever dtype the profiler gave them.
    """
    keys = [column.name for column in spellings if column.count()]
    distinct = spellings.unique(keys).with_row_index("spelling")
    table = _slot_table(distinct)
    slot, dtype = pl.col("slot"), pl.col("dtype")
    used = (slot < pl.col("operands")) | (pl.col("takes_scalars") & (dtype != ABSENT))
    place = pl.when("on_chip").then(pl.lit(" on chip")).otherwise(pl.lit(""))
    text = pl.concat_str(dtype, pl.lit(" "), "format", place)
    summaries = table.group_by("spelling").agg(
        types=dtype.str.join(";"),
        identity=text.filter(slot <= slot.filter(used).max()).str.join(";"),
        slots=pl.len().cast(pl.Int64),
    )
    distinct = distinct.join(summaries, on="spelling", how="left", maintain_order="left")
    which = spellings.select(keys).join(
        distinct.select(*keys, "spelling"), on=keys, nulls_equal=True, maintain_order="left"
    )["spelling"]
    return Slots(
        table,
        start=starts(distinct["slots"].fill_null(0)).gather(which),
        types=distinct["types"].gather(which),
        identity=distinct["identity"].fill_null("").gather(which),
    )


def _slot_table(distinct: pl.DataFrame) -> pl.DataFrame:
    count = pl.coalesce("count", pl.col("dtypes").str.count_matches(";") + 1, 0)
    slots = distinct.select(
        "spelling", "operands", "takes_scalars", slot=pl.int_ranges(count)
    ).explode("slot")

    def entry(column: str) -> pl.Series:
        # Gathered from one flat column: a copy of the list for each slot would be quadratic.
        lists = distinct[column].fill_null("").str.split(";")
        lengths = lists.list.len().cast(pl.Int64)
        spelling, slot = slots["spelling"], slots["slot"]
        position = where(slot < lengths.gather(spelling), starts(lengths).gather(spelling) + slot)
        return lists.explode().gather(position).fill_null("")

    own = entry("dtypes")
    table = slots.with_columns(
        name=where(own != "", own, entry("fallback_dtypes")),
        format=entry("formats"),
        on_chip=entry("on_chip") == "1",
    )
    names = table["name"]
    return table.with_columns(
        dtype=per_name(names, canonical_dtype, pl.String),
        known=per_name(names, is_known, pl.Boolean),
        element_bytes=per_name(names, lambda name: float(dtype_bytes(name)), pl.Float64),
        format=per_name(table["format"], canonical_format, pl.String),
    )
