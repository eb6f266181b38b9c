"""How many query-key pairs an attention op scores, and how many cached tokens it reads."""

from dataclasses import dataclass

import polars as pl

from rooflake.tensors.columns import first, holds, least, most, where
from rooflake.work.model import Ops

_TOTALS = ("pairs", "keys", "keys_read")


@dataclass(frozen=True)
class Mask:
    causal: pl.Series
    window: pl.Series
    """The most keys that one query sees. NULL is no limit."""

    def pairs(self, queries: pl.Series, keys: pl.Series) -> pl.Series:
        """Scores per head in one sequence. The queries are its last tokens."""

        def triangle(length: pl.Series) -> pl.Series:
            ramp = least(length, self.window)
            return ramp * (ramp + 1) / 2 + (length - ramp) * ramp

        masked = triangle(keys) - triangle(most(keys - queries, 0))
        return where(self.causal, masked, queries * least(keys, self.window))

    def keys_read(self, queries: pl.Series, keys: pl.Series) -> pl.Series:
        return least(keys, self.window + queries - 1)


def recorded_totals(
    ops: Ops, mask: Mask, queries: pl.Series, packed: pl.Series, paged: pl.Series
) -> pl.DataFrame:
    """`pairs`, `keys` and `keys_read`, summed over the sequences whose lengths a table lists.

    NULL for a row with no such list. `queries` is each sequence's length if none is listed.
    Packed (TND) tensors list running totals, but a paged cache always lists plain lengths.
    """
    key_lengths = ops.text("runtime_actual_seq_lengths_kv_values")
    if key_lengths.null_count() == len(key_lengths):
        return pl.DataFrame(schema=dict.fromkeys(_TOTALS, pl.Float64)).clear(len(key_lengths))
    lists = pl.DataFrame(
        {
            "keys": _numbers(key_lengths),
            "queries": _numbers(ops.text("runtime_actual_seq_lengths_values")),
        }
    ).with_row_index("row")
    matched = pl.col("keys").list.len() == pl.col("queries").list.len()
    sequences = lists.select("row", "keys", queries=pl.when(matched).then("queries")).drop_nulls(
        "keys"
    )
    at = pl.int_ranges(pl.col("keys").list.len())
    sequences = sequences.with_columns(at=at).explode("at")
    row = sequences["row"]

    def lengths(name: str, running: pl.Series) -> pl.Series:
        place = sequences["at"]
        value = sequences[name].list.get(place, null_on_oob=True)
        before = where(place > 0, value.shift(1), 0)
        return where(running.gather(row), value - before, value)

    keys = lengths("keys", packed & ~paged)
    new = first(lengths("queries", packed), queries.gather(row))
    each = Mask(mask.causal.gather(row), mask.window.gather(row))
    totals = (
        pl.DataFrame(
            {
                "row": row,
                "pairs": each.pairs(new, keys),
                "keys": keys,
                "keys_read": where(new > 0, each.keys_read(new, keys), 0.0),
                "sound": holds((keys >= 0) & (new >= 0)),
            }
        )
        .group_by("row")
        .agg(pl.col(_TOTALS).sum(), pl.col("sound").all())
        .filter("sound")
    )
    return lists.select("row").join(totals, on="row", how="left", maintain_order="left")


def _numbers(text: pl.Series) -> pl.Series:
    tidy = text.str.strip_chars('[]()" ').str.replace_all(r"\s*[,;]\s*|\s+", ",")
    return tidy.str.split(",").cast(pl.List(pl.Float64), strict=False)
