"""How many query-key pairs an attention op scores, and how many cached tokens it reads."""

from typing import NamedTuple

import polars as pl

from rooflake.tensors.columns import coalesce, holds, maximum, minimum, where
from rooflake.work.model import Caveat, OpContext

NO_LENGTHS = "no sequence lengths: only the new tokens are counted"
_TOTALS = ("pairs", "keys", "keys_read")


class Mask(NamedTuple):
    """Which keys each query sees."""

    causal: pl.Series
    window: pl.Series
    """The most keys that one query sees. NULL is no limit."""
    guessed: pl.Series
    """Whether `causal` is only the usual case."""
    sparse: pl.Series
    """Whether each query selects its own `window` of keys."""

    def pairs(self, queries: pl.Series, keys: pl.Series) -> pl.Series:
        """Return the scores of one head in a sequence whose last tokens are the queries."""

        def triangle(length: pl.Series) -> pl.Series:
            ramp = minimum(length, self.window)
            return ramp * (ramp + 1) / 2 + (length - ramp) * ramp

        masked = triangle(keys) - triangle(maximum(keys - queries, 0))
        return where(self.causal, masked, queries * minimum(keys, self.window))

    def keys_read(self, queries: pl.Series, keys: pl.Series) -> pl.Series:
        return minimum(keys, self.window + queries - 1)


class Span(NamedTuple):
    """What the queries attend to, summed over the sequences."""

    sequences: pl.Series
    pairs: pl.Series
    keys: pl.Series
    keys_read: pl.Series
    caveats: list[Caveat]


class Sequences(NamedTuple):
    """What an op's shapes tell about its sequences."""

    number: pl.Series
    """NULL where the shapes do not tell how many sequences there are."""
    tokens: pl.Series
    """Query tokens, in all sequences."""
    cached: pl.Series
    """Tokens that the key tensor has room for."""
    packed: pl.Series
    paged: pl.Series
    queries_padded: pl.Series
    """Whether the queries come with lengths, and so may not fill their tensor."""
    keys_padded: pl.Series

    def span(self, ops: OpContext, mask: Mask) -> Span:
        """Use listed lengths, else their mean, else the shapes, else the least there can be."""
        sequences = coalesce(self.number, self.tokens)
        queries = self.tokens / sequences
        # A pool, or a padded cache, may hold little more than the new tokens.
        part_filled = self.paged | self.keys_padded
        mean = where(part_filled, ops.size("mean_key_length"))
        room = where(self.paged, None, self.cached / sequences)
        keys = where(part_filled, minimum(coalesce(mean, queries), room), room)
        keys = where(ops.parameter("top_left_mask"), minimum(keys, queries), keys)
        # A chip in a ring meets every chip's keys; under a causal mask the first, only its own.
        ring = ops.size("ring_size").fill_null(1)
        pairs = sequences * mask.pairs(queries, where(mask.causal, keys, keys * ring))

        listed = self._listed_totals(ops, mask, queries)
        unlisted, several_queries = listed["pairs"].is_null(), queries > 1
        uneven = unlisted & self.packed & several_queries & (sequences > 1)
        # Equal lengths give the fewest pairs only if keys and queries are the same tokens.
        crossed = uneven & (keys != queries)
        no_lengths = unlisted & mean.is_null() & (part_filled | self.number.is_null())
        padded = unlisted & several_queries & self.queries_padded
        guess_matters = mask.guessed & (mask.pairs(queries, keys) < queries * keys) & ~no_lengths
        overlapping = mask.sparse & several_queries
        caveats = [
            Caveat("lower_bound", NO_LENGTHS, no_lengths),
            Caveat("lower_bound", "the sequences are taken as equally long", uneven & ~no_lengths),
            Caveat("assumed", "each sequence is taken to have the average keys", crossed),
            Caveat("assumed", "the queries are taken to have no padding", padded),
            Caveat("assumed", "the mask is taken as causal", guess_matters),
            Caveat("lower_bound", "the ring's exchange is not priced", ring > 1),
            Caveat("lower_bound", "the selected keys are taken to overlap", overlapping),
        ]
        return Span(
            sequences,
            pairs=coalesce(listed["pairs"], pairs),
            keys=coalesce(listed["keys"], sequences * keys),
            keys_read=coalesce(listed["keys_read"], sequences * mask.keys_read(queries, keys)),
            caveats=caveats,
        )

    def _listed_totals(self, ops: OpContext, mask: Mask, mean_queries: pl.Series) -> pl.DataFrame:
        """Sum `pairs`, `keys` and `keys_read` over listed lengths. NULL for an op with no list."""
        lists = pl.DataFrame(map(ops.parameter, ("key_lengths", "query_lengths")))
        if not lists["key_lengths"].count():
            return pl.DataFrame(schema=dict.fromkeys(_TOTALS, pl.Float64)).clear(lists.height)
        lists, count = lists.with_row_index("row"), pl.col("key_lengths").list.len()
        matched = pl.when(count == pl.col("query_lengths").list.len()).then("query_lengths")
        each = lists.drop_nulls("key_lengths").with_columns(matched, sequence=pl.int_ranges(count))
        each = each.explode("sequence")
        row, sequence = each["row"], each["sequence"]

        def lengths(name: str, are_running_totals: pl.Series) -> pl.Series:
            value = each[name].list.get(sequence, null_on_oob=True).cast(pl.Float64)
            before = where(sequence > 0, value.shift(1), 0)
            return where(are_running_totals.gather(row), value - before, value)

        # Packed (TND) tensors list running totals, but a paged cache always lists plain lengths.
        keys = lengths("key_lengths", self.packed & ~self.paged)
        queries = coalesce(lengths("query_lengths", self.packed), mean_queries.gather(row))
        mask = Mask(*(column.gather(row) for column in mask))
        totals = pl.select(
            row=row,
            pairs=mask.pairs(queries, keys),
            keys=keys,
            keys_read=where(queries > 0, mask.keys_read(queries, keys), 0.0),
            sound=holds((keys >= 0) & (queries >= 0)),
        )
        totals = totals.group_by("row").agg(pl.col(_TOTALS).sum(), pl.col("sound").all())
        return lists.join(totals.filter("sound"), on="row", how="left", maintain_order="left")
