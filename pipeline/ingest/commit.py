"""Apply edits to a lake, and leave it with no dead rows and no stale price."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

from rooflake.devices.tables import collective_cost_rows, device_rows, peak_rows
from rooflake.discover.grouping import default_keys
from rooflake.discover.placing import short_names
from rooflake.discover.settings import LABELS
from rooflake.ingest.derive import price_segments
from rooflake.ingest.pricing import Pricing
from rooflake.lake.change import Change, transaction
from rooflake.lake.manifest import Segment
from rooflake.lake.segments import tidy_segments
from rooflake.schema.devices import COLLECTIVE_COSTS, DEVICES, PEAKS
from rooflake.schema.ledger import Collection, Source


@dataclass
class Edits:
    sources: list[Source] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    collections: dict[str, tuple[Collection | None, Collection]] = field(default_factory=dict)
    """Each as the plan found it, if it did, and as the plan labels it."""
    placed_by_default: set[str] = field(default_factory=set)
    forgotten: list[str] = field(default_factory=list)
    repeats: dict[str, str] = field(default_factory=dict)
    profile_folders: list[str] = field(default_factory=list)

    def drop_relabelling(self, key: str) -> None:
        """From now on, use the planned labels only if the lake lacks this collection."""
        _, planned = self.collections[key]
        self.collections[key] = planned, planned


def with_failure(old: Source | None, failed: Source) -> Source:
    """A source whose new version cannot be read keeps the rows of its last good one."""
    if old is None or old.source_id is None:
        return failed
    return replace(
        old, status="failed", error=failed.error, stamp=failed.stamp, attempt=failed.attempt
    )


def as_repeat(source: Source, original: str) -> Source:
    """The record of a source that has no rows, since `original` holds the same run."""
    why = f"it repeats the run in {original}"
    known = ("format", "kind", "encoding", "size_bytes", "rank", "started_ns")
    facts = {name: getattr(source, name) for name in known}
    return Source(source.source, source.collection_key, "skipped", why, **facts)


def commit(lake: Path, edits: Edits) -> int:
    """Publish `edits` and empty them. Returns the number of sources that had to be repriced."""
    with transaction(lake) as change:
        _apply(change, edits)
        repriced = settle(change, edits.profile_folders)
    edits.sources, edits.segments, edits.forgotten, edits.repeats = [], [], [], {}
    for key in edits.collections.keys() & change.collections.keys():
        edits.drop_relabelling(key)
    return repriced


def _apply(change: Change, edits: Edits) -> None:
    """Another writer may have committed since the plan was made, so trust only `change`."""
    sources = change.sources
    present = {int(key) for it in (*change.manifest.segments, *edits.segments) for key in it.terms}
    for path in edits.forgotten:
        sources.pop(path, None)
    _keep_captures_apart(change, edits)
    for source in edits.sources:
        if source.status == "failed":
            source = with_failure(sources.get(source.source), source)
        if source.source_id is None or source.source_id in present:
            sources[source.source] = source
    for path, original in edits.repeats.items():
        if (old := sources.get(path)) and old.source_id:
            sources[path] = as_repeat(old, original)
    change.manifest.segments += edits.segments

    used = {it.collection_key for it in sources.values() if it.has_collection}
    kept = {key: it for key, it in change.collections.items() if key in used}
    names = {it.collection for it in kept.values()}
    for key in sorted(used & edits.collections.keys()):
        before, after = edits.collections[key]
        if key in kept:
            changed = {
                it: getattr(after, it)
                for it in (*LABELS, "pinned")
                if getattr(after, it) != getattr(before, it, None)
            }
            kept[key] = replace(kept[key], **changed)
            continue
        name = (
            short_names([key], used, names)[key] if after.collection in names else after.collection
        )
        kept[key] = replace(after, collection=name)
        names.add(name)
    change.collections = kept


def _keep_captures_apart(change: Change, edits: Edits) -> None:
    """Place a trace again if another writer has since taken the key that was planned for it."""
    ours = edits.placed_by_default
    theirs = {
        it.collection_key
        for path, it in change.sources.items()
        if path not in ours and it.kind == "trace"
    }
    contested = [
        it
        for it in edits.sources
        if it.source in ours and it.kind == "trace" and it.collection_key in theirs
    ]
    paths = {it.source for it in contested}
    placed = [it for it in change.sources.values() if it.format and it.source not in paths]
    keys = default_keys(contested, placed)
    for at, source in enumerate(edits.sources):
        planned, key = source.collection_key, keys.get(source.source, source.collection_key)
        if key != planned:
            labels = replace(edits.collections[planned][1], collection_key=key)
            edits.collections.setdefault(key, (None, labels))
            edits.drop_relabelling(planned)
            edits.sources[at] = replace(source, collection_key=key)


def settle(change: Change, profile_folders: Iterable[str | Path] = ()) -> int:
    """Bring segments and device tables in line with the ledger, the profiles and the models."""
    manifest, store = change.manifest, change.store
    pricing = Pricing.load(manifest, profile_folders)
    terms = {
        it.source_id: pricing.terms(change.collections[it.collection_key])
        for it in change.sources.values()
        if it.source_id is not None
    }
    segments = tidy_segments(store, manifest.segments, set(map(str, terms)))
    outdated = [
        {key for key, digest in it.terms.items() if terms[int(key)].digest != digest}
        for it in segments
    ]
    manifest.segments = [it for it, keys in zip(segments, outdated, strict=True) if not keys]
    manifest.segments += price_segments(store, compress(segments, outdated), terms)
    pricing.remember_in(manifest)
    profiles, groups = list(pricing.catalog), sorted(_groups(manifest.segments), key=str)
    change.put(DEVICES, device_rows(profiles))
    change.put(PEAKS, peak_rows(profiles))
    change.put(COLLECTIVE_COSTS, collective_cost_rows(profiles, groups))
    return len(set().union(*outdated))


def _groups(segments: Iterable[Segment]) -> set[tuple[str, int, str | None]]:
    """Each group as it was placed, and as another device would place it."""
    return {
        (collective, size, it)
        for segment in segments
        for collective, size, placement in segment.groups
        for it in (placement, None)
    }
