"""Apply edits to a lake, and leave it with no dead rows and no stale price."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from rooflake.devices.tables import collective_cost_rows, device_rows, peak_rows
from rooflake.discover.grouping import default_keys, short_names
from rooflake.discover.labels import LABELS
from rooflake.ingest.pricing import Pricing, price_segments
from rooflake.lake.change import Change, transaction
from rooflake.lake.manifest import Segment
from rooflake.lake.segments import compact
from rooflake.schema.devices import COLLECTIVE_COSTS, DEVICES, PEAKS
from rooflake.schema.sources import Collection, Source


@dataclass
class Edits:
    """What one commit changes."""

    sources: list[Source] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    collections: dict[str, tuple[Collection | None, Collection]] = field(default_factory=dict)
    """By collection key: the stored record, or None, and the record with this run's labels."""
    assigned_by_default: set[str] = field(default_factory=set)
    """The paths whose collection no option or settings file chose."""
    forgotten: list[str] = field(default_factory=list)
    """The paths whose records go: files that moved, and deleted files that had no rows."""
    superseded_by: dict[str, str] = field(default_factory=dict)
    """For each source whose rows go, the path of the source that now holds its run."""
    profile_folders: list[str] = field(default_factory=list)

    def drop_relabelling(self, key: str) -> None:
        """From now on, use the planned labels only if the lake lacks this collection."""
        _, planned = self.collections[key]
        self.collections[key] = planned, planned


def with_failure(old: Source | None, failed: Source) -> Source:
    """Return the record of a file that could not be read. It keeps any rows that `old` had."""
    if old is None or old.source_id is None:
        return failed
    old = replace(old, status="failed", error=failed.error)
    return replace(old, stamp=failed.stamp, attempt=failed.attempt)


def as_superseded(source: Source, original: str) -> Source:
    """Return the record of a source that is skipped, since `original` holds the same run."""
    why = f"it repeats the run in {original}"
    kept = ("format", "kind", "encoding", "size_bytes", "rank", "started_ns")
    facts = {name: getattr(source, name) for name in kept}
    return Source(source.source, source.collection_key, "skipped", why, **facts)


def commit(lake: str, edits: Edits) -> tuple[int, Edits]:
    """Publish `edits`. Return the number of sources repriced, and the next commit's first edits."""
    edits = replace(edits, sources=list(edits.sources), collections=dict(edits.collections))
    with transaction(Path(lake)) as change:
        # Another writer may have committed since the plan was made, so only `change` is trusted.
        _apply_sources(change, edits)
        _apply_collections(change, edits)
        repriced = compact_and_reprice(change, edits.profile_folders)
    for key in edits.collections.keys() & change.collections.keys():
        edits.drop_relabelling(key)
    return repriced, replace(edits, sources=[], segments=[], forgotten=[], superseded_by={})


def _apply_sources(change: Change, edits: Edits) -> None:
    sources = change.sources
    change.manifest.segments += edits.segments
    with_rows = {key for segment in change.manifest.segments for key in segment.source_ids}
    for path in edits.forgotten:
        sources.pop(path, None)
    _keep_runs_apart(change, edits)
    for source in edits.sources:
        if source.status == "failed":
            source = with_failure(sources.get(source.source), source)
        if source.source_id is None or source.source_id in with_rows:
            sources[source.source] = source
    for path, original in edits.superseded_by.items():
        if (old := sources.get(path)) and old.source_id:
            sources[path] = as_superseded(old, original)


def _apply_collections(change: Change, edits: Edits) -> None:
    used = {source.collection_key for source in change.sources.values() if source.has_collection}
    kept = {key: collection for key, collection in change.collections.items() if key in used}
    names = {collection.collection for collection in kept.values()}
    for key in sorted(used & edits.collections.keys()):
        before, after = edits.collections[key]
        if key in kept:
            for label in (*LABELS, "pinned"):
                if (value := getattr(after, label)) != getattr(before, label, None):
                    kept[key] = replace(kept[key], **{label: value})
        else:
            if after.collection in names:
                after = replace(after, collection=short_names([key], used, names)[key])
            kept[key] = after
            names.add(after.collection)
    change.collections = kept


def _keep_runs_apart(change: Change, edits: Edits) -> None:
    """Give a trace another collection if another writer has taken the key planned for it."""
    ours, stored = edits.assigned_by_default, change.sources.values()
    others = (source for source in stored if source.source not in ours)
    taken = {source.collection_key for source in others if source.kind == "trace"}
    contested = {
        source.source: source
        for source in edits.sources
        if source.source in ours and source.kind == "trace" and source.collection_key in taken
    }
    assigned = [source for source in stored if source.format and source.source not in contested]
    keys = default_keys(contested.values(), assigned)
    for position, source in enumerate(edits.sources):
        planned, key = source.collection_key, keys.get(source.source, source.collection_key)
        if key != planned:
            labels = replace(edits.collections[planned][1], collection_key=key)
            edits.collections.setdefault(key, (None, labels))
            edits.drop_relabelling(planned)
            edits.sources[position] = replace(source, collection_key=key)


def compact_and_reprice(change: Change, profile_folders: Iterable[str | Path] = ()) -> int:
    """Compact the segments, and renew stale prices and device tables. Return sources repriced."""
    manifest, store = change.manifest, change.store
    pricing = Pricing.load(manifest, profile_folders)
    inputs = {
        source.source_id: pricing.inputs_for(change.collections[source.collection_key])
        for source in change.sources.values()
        if source.source_id is not None
    }
    current, stale, repriced = list[Segment](), list[Segment](), set[str]()
    for segment in compact(store, manifest.segments, live=set(map(str, inputs))):
        ids = {key for key, used in segment.priced_with.items() if used != inputs[int(key)].digest}
        (stale if ids else current).append(segment)
        repriced |= ids
    manifest.segments = current + price_segments(store, stale, inputs)
    pricing.remember_in(manifest)
    groups = [group for segment in manifest.segments for group in segment.groups]
    # A projection places each group anew on the other device, so it needs the unplaced cost too.
    groups += [[collective, size, None, None] for collective, size, *_ in groups]
    profiles = list(pricing.catalog)
    change.put(DEVICES, device_rows(profiles))
    change.put(PEAKS, peak_rows(profiles))
    change.put(COLLECTIVE_COSTS, collective_cost_rows(profiles, sorted(groups, key=str)))
    return len(repriced)
