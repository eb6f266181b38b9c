"""Compact segments: drop the rows of sources that have left, and merge small segments."""

from collections.abc import Collection, Sequence

import polars as pl

from rooflake.lake.manifest import Segment
from rooflake.lake.store import Store
from rooflake.schema import STORED
from rooflake.schema.recorded import DESCRIPTIONS, ROWS

MOST_ROWS = 250_000
"""No step holds more than about this many rows in memory."""
_MERGED_AT_ONCE = 8


def compact(store: Store, segments: Sequence[Segment], live: Collection[str]) -> list[Segment]:
    """Return the segments with only the source ids in `live`, and with small ones merged."""
    kept = []
    for segment in segments:
        is_live = [source_id in live for source_id in segment.priced_with]
        if any(is_live):
            kept.append(segment if all(is_live) else _merge(store, [segment], live))
    while small := _next_to_merge(kept):
        kept = [segment for segment in kept if segment not in small] + [_merge(store, small, live)]
    return kept


def _next_to_merge(segments: list[Segment]) -> list[Segment]:
    """Return enough small segments of one format and about one size to merge, or none."""
    tiers: dict[tuple[str, int], list[Segment]] = {}
    for segment in segments:
        if segment.rows <= MOST_ROWS // 4:
            # Sizes go in powers of eight, so that a row is rewritten only a few times.
            size = (max(segment.rows, 512).bit_length() - 1) // 3
            tier = tiers.setdefault((segment.format, size), [])
            tier.append(segment)
            if len(tier) == _MERGED_AT_ONCE or sum(member.rows for member in tier) >= MOST_ROWS:
                return tier
    return []


def _merge(store: Store, parts: Sequence[Segment], live: Collection[str]) -> Segment:
    digests = {key: part.priced_with[key] for part in parts for key in part.priced_with}
    digests = {source_id: digest for source_id, digest in digests.items() if source_id in live}
    is_live = pl.col("source_id").is_in([int(source_id) for source_id in digests])
    files, heights = {}, {}
    for table in STORED:
        if names := [part.files[table.name] for part in parts if table.name in part.files]:
            frame = store.scan(*names).filter(is_live).collect()
            files[table.name], heights[table] = store.write(table, frame), frame.height
    groups = list({tuple(group[:3]): group for part in parts for group in part.groups}.values())
    return Segment(parts[0].format, heights[ROWS], heights[DESCRIPTIONS], files, digests, groups)
