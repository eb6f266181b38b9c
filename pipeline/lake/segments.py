"""Write, reprice and merge segments."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import polars as pl

from rooflake.lake.manifest import Segment
from rooflake.lake.store import Store
from rooflake.price.judge import groups_in, judge
from rooflake.price.terms import Terms
from rooflake.schema.judgements import PRICES
from rooflake.schema.observations import DESCRIPTIONS, ROWS
from rooflake.schema.stored import STORED

MOST_ROWS = 250_000
"""No step holds more than about this many rows in memory."""
_MERGED_AT_ONCE = 8


def write_segment(
    store: Store,
    name: str,
    rows: pl.DataFrame,
    descriptions: pl.DataFrame,
    terms: Mapping[int, Terms],
) -> Segment:
    files = {
        ROWS.name: store.write(ROWS, rows),
        DESCRIPTIONS.name: store.write(DESCRIPTIONS, descriptions),
    }
    return _priced(store, Segment(name, rows.height, files, {}, []), descriptions, terms)


def reprice_segment(store: Store, segment: Segment, terms: Mapping[int, Terms]) -> Segment:
    descriptions = store.read(DESCRIPTIONS, segment.files[DESCRIPTIONS.name])
    return _priced(store, segment, descriptions, terms)


def _priced(
    store: Store, segment: Segment, descriptions: pl.DataFrame, terms: Mapping[int, Terms]
) -> Segment:
    derived = judge(descriptions, terms)
    files = {it.name: segment.files[it.name] for it in (ROWS, DESCRIPTIONS)}
    files |= {table.name: store.write(table, frame) for table, frame in derived.items()}
    return replace(
        segment,
        files=files,
        terms={str(source_id): it.digest for source_id, it in terms.items()},
        groups=[list(group) for group in groups_in(derived[PRICES])],
    )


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
    files, rows = {}, 0
    for table in STORED:
        if names := [it.files[table.name] for it in segments if table.name in it.files]:
            frame = store.scan(*names).filter(is_live).collect()
            files[table.name] = store.write(table, frame)
            rows = frame.height if table is ROWS else rows
    groups = dict.fromkeys(tuple(group) for it in segments for group in it.groups)
    return Segment(segments[0].format, rows, files, terms, [list(group) for group in groups])
