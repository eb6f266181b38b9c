"""Write, reprice and merge segments."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from rooflake.lake.manifest import Segment
from rooflake.lake.store import Store
from rooflake.price.judge import groups_in, judge
from rooflake.price.terms import Terms
from rooflake.schema.judgements import PRICES
from rooflake.schema.observations import DESCRIPTIONS, KEY, ROWS
from rooflake.schema.stored import STORED

MOST_ROWS = 250_000
"""No step holds more than about this many rows in memory."""
_MERGED_AT_ONCE = 8


def write_segment(
    store: Store, name: str, rows: pl.DataFrame, descriptions: pl.DataFrame, sources: Iterable[int]
) -> Segment:
    """Store the observations. The segment is whole once `price_segments` has had it."""
    files = {
        ROWS.name: store.write(ROWS, rows),
        DESCRIPTIONS.name: store.write(DESCRIPTIONS, descriptions),
    }
    unpriced = dict.fromkeys(map(str, sources), "")
    return Segment(name, rows.height, descriptions.height, files, unpriced, [])


def price_segments(
    store: Store, segments: Iterable[Segment], terms: Mapping[int, Terms]
) -> list[Segment]:
    """Write what is derived from each segment's descriptions.

    A trace has few of them, so those of many segments are modelled in one go.
    """
    priced: list[Segment] = []
    waiting: list[Segment] = []
    for segment in segments:
        waiting.append(segment)
        if worth_pricing(waiting):
            priced += _priced(store, waiting, terms)
            waiting = []
    return priced + _priced(store, waiting, terms) if waiting else priced


def worth_pricing(segments: Iterable[Segment]) -> bool:
    """Whether they have enough descriptions to outweigh the fixed cost of running the models."""
    return sum(it.descriptions for it in segments) >= MOST_ROWS // 5


def _priced(store: Store, segments: list[Segment], terms: Mapping[int, Terms]) -> list[Segment]:
    pairs = [(it, store.read(DESCRIPTIONS, it.files[DESCRIPTIONS.name])) for it in segments]
    own = {int(key): terms[int(key)] for segment, _ in pairs for key in segment.terms}
    derived = judge(pl.concat([it for _, it in pairs]), own)
    key, priced = [it.name for it in KEY], []
    for segment, descriptions in pairs:
        parts = {
            table: frame.join(descriptions[key], key, "semi") if len(pairs) > 1 else frame
            for table, frame in derived.items()
        }
        files = {it.name: segment.files[it.name] for it in (ROWS, DESCRIPTIONS)}
        files |= {table.name: store.write(table, it) for table, it in parts.items() if it.height}
        digests = {source: own[int(source)].digest for source in segment.terms}
        groups = [list(group) for group in groups_in(parts[PRICES])]
        priced.append(replace(segment, files=files, terms=digests, groups=groups))
    return priced


def tidy_segments(
    store: Store, segments: Sequence[Segment], live: Collection[str]
) -> list[Segment]:
    """Take out the rows of sources that are not `live`, and merge small segments."""
    tidied = []
    for segment in segments:
        kept = [source_id for source_id in segment.terms if source_id in live]
        if kept:
            whole = len(kept) == len(segment.terms)
            tidied.append(segment if whole else _merge(store, [segment], live))
    while small := _next_to_merge(tidied):
        tidied = [it for it in tidied if it not in small] + [_merge(store, small, live)]
    return tidied


def _next_to_merge(segments: list[Segment]) -> list[Segment]:
    """Eight of one format and about one size, so that a row is rewritten only a few times."""
    tiers: dict[tuple[str, int], list[Segment]] = {}
    for segment in segments:
        if segment.rows <= MOST_ROWS // 4:
            size = (max(segment.rows, 512).bit_length() - 1) // 3
            tier = tiers.setdefault((segment.format, size), [])
            tier.append(segment)
            if len(tier) == _MERGED_AT_ONCE or sum(it.rows for it in tier) >= MOST_ROWS:
                return tier
    return []


def _merge(store: Store, segments: Sequence[Segment], live: Collection[str]) -> Segment:
    terms = {key: it for segment in segments for key, it in segment.terms.items() if key in live}
    is_live = pl.col("source_id").is_in([int(source_id) for source_id in terms])
    files, heights = {}, {}
    for table in STORED:
        if names := [it.files[table.name] for it in segments if table.name in it.files]:
            frame = store.scan(*names).filter(is_live).collect()
            files[table.name], heights[table] = store.write(table, frame), frame.height
    groups = [list(it) for it in dict.fromkeys(tuple(it) for one in segments for it in one.groups)]
    return Segment(segments[0].format, heights[ROWS], heights[DESCRIPTIONS], files, terms, groups)
