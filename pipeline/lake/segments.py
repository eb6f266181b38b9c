"""Write and merge segments."""

from collections.abc import Collection, Iterable, Sequence

import polars as pl

from rooflake.lake.manifest import Segment
from rooflake.lake.store import Store
from rooflake.schema.observations import DESCRIPTIONS, ROWS
from rooflake.schema.stored import STORED

MOST_ROWS = 250_000
"""No step holds more than about this many rows in memory."""
_MERGED_AT_ONCE = 8


def write_segment(
    store: Store, name: str, rows: pl.DataFrame, descriptions: pl.DataFrame, sources: Iterable[int]
) -> Segment:
    """Store the observations. The segment is whole once it has been priced."""
    files = {
        ROWS.name: store.write(ROWS, rows),
        DESCRIPTIONS.name: store.write(DESCRIPTIONS, descriptions),
    }
    unpriced = dict.fromkeys(map(str, sources), "")
    return Segment(name, rows.height, descriptions.height, files, unpriced, [])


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
