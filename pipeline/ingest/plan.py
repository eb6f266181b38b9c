"""Decide what a backfill will do: which files to read, and what changes without any reading."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from rooflake.digests import code_version, digest_of
from rooflake.discover.duplicates import superseded_among
from rooflake.discover.files import find_files, resolved_roots, with_error
from rooflake.discover.grouping import assign_collections
from rooflake.discover.labels import SettingsFiles, check_device, device_in, with_labels
from rooflake.discover.scan import Scan
from rooflake.errors import SourceError
from rooflake.ingest.commit import Edits, as_superseded, with_failure
from rooflake.ingest.pricing import Pricing
from rooflake.ingest.read import Job
from rooflake.ingest.request import Request
from rooflake.lake.change import Snapshot
from rooflake.lake.manifest import Manifest, belongs_to_a_lake, read_manifest
from rooflake.schema.sources import Collection, Source


@dataclass
class Plan:
    edits: Edits
    earlier_failures: dict[str, str | None]
    unsettled: list[str]
    jobs: list[Job] = field(default_factory=list)
    outcomes: dict[str, Source] = field(default_factory=dict)
    """The record of every file in scope, before any is read."""
    collections: dict[str, Collection] = field(default_factory=dict)
    undated: list[str] = field(default_factory=list)
    """Collections that --since or --until left out because they have no date."""


def check_request(request: Request) -> Pricing:
    """Raise `UsageError` for a wrong path, profile or device. Return the pricing it loaded."""
    resolved_roots(request.paths)
    pricing = Pricing.load(read_manifest(Path(request.lake)) or Manifest(), request.profiles)
    if request.device:
        pricing.catalog.get(request.device)
    return pricing


def plan(request: Request) -> Plan:
    """Return the files to read and the edits that need no reading. Nothing is written."""
    pricing, lake, settings = check_request(request), Snapshot(Path(request.lake)), SettingsFiles()
    scan = Scan(find_files(request.paths, belongs_to_a_lake), lake.sources, lake.collections)
    scan.inspect_files(request.encoding, request.settle_seconds, force=request.force)
    new_names = assign_collections(scan, settings, request.collection)
    planner = _Planner(request, pricing, scan, settings)
    members: dict[str, list[Source]] = defaultdict(list)
    for source in (scan.stored | scan.seen).values():
        members[source.collection_key].append(source)
    for key in dict.fromkeys(source.collection_key for source in scan.seen.values()):
        if key in scan.collections:
            planner.add_collection(scan.collections[key], members[key])
        elif key in new_names:
            # Sources that are given a new collection bring their labels along.
            earlier = filter(None, map(planner.earlier_collection, members[key]))
            collection = replace(next(earlier, Collection(key, "")), collection_key=key)
            planner.add_collection(replace(collection, collection=new_names[key]), members[key])
        else:
            planner.record(*(source for source in members[key] if source.source in scan.seen))
    for path, why in scan.found.unreachable.items():
        planner.record(Source(path, path, "failed", why))
    return planner.plan


class _Planner:
    """Builds a `Plan`, one collection at a time."""

    def __init__(
        self, request: Request, pricing: Pricing, scan: Scan, settings: SettingsFiles
    ) -> None:
        self.request, self.pricing, self.scan, self.settings = request, pricing, scan, settings
        stored, collections, moved_to = scan.stored, scan.collections, scan.moved.values()
        edits = Edits(
            sources=[stored[path] for path in moved_to if path in stored],
            collections={key: (None, collections[key]) for key in moved_to if key in collections},
            assigned_by_default=scan.assigned_by_default,
            forgotten=[*scan.moved, *scan.vanished()],
            profile_folders=request.profiles,
        )
        failures = {path: old.error for path, old in stored.items() if old.status == "failed"}
        self.plan = Plan(edits, failures, scan.unsettled)

    def earlier_collection(self, source: Source) -> Collection | None:
        old = self.scan.stored.get(source.source)
        return self.scan.collections.get(old.collection_key) if old and old.source_id else None

    def add_collection(self, collection: Collection, members: list[Source]) -> None:
        """Label a collection, and decide what happens to each of its files that the scan saw."""
        key, refusal = collection.collection_key, None
        profiles = [source for source in members if source.format]
        try:
            collection = self._with_checked_labels(collection, profiles or members)
        except SourceError as error:
            refusal = error
        since, until, date = self.request.since, self.request.until, collection.date
        if date is None and (since or until):
            self.plan.undated.append(collection.collection)
            return
        if date and not (since or date) <= date <= (until or date):
            return
        self.plan.collections[key] = collection
        self.plan.edits.collections[key] = self.scan.collections.get(key), collection
        members = [self._stored_if_already_tried(source, collection) for source in members]
        in_scope = [source for source in members if source.source in self.scan.seen]
        superseded_by = {}
        if any(map(self.scan.is_new_or_changed, in_scope)):
            usable = [source for source in members if source.has_ops or _is_unread(source)]
            superseded_by = superseded_among(usable, self.scan.same_content)
        for source in in_scope:
            if refusal and source.source_id:
                # Its rows and labels stay as they were, so only this run reports it.
                self.plan.outcomes[source.source] = with_error(source, refusal, must_land=True)
            elif source.status == "landed" and source.source in superseded_by:
                self._add_superseded(source, superseded_by[source.source])
            elif not _is_unread(source):
                self.record(source)
            elif refusal:
                self.record(with_error(source, refusal, must_land=True), final=False)
            else:
                self._add_job(source, collection, superseded_by)

    def record(self, *sources: Source, final: bool = True) -> None:
        """Record files that are not read. A `final` outcome holds until they or rooflake change."""
        for source in sources:
            old = self.scan.stored.get(source.source)
            if final and source.status != "landed" and source.attempt is None:
                source = replace(source, attempt=code_version())
            if source.status == "failed":
                source = with_failure(old, source)
            self.plan.outcomes[source.source] = source
            if source != old:
                self.plan.edits.sources.append(source)

    def _with_checked_labels(self, collection: Collection, sources: list[Source]) -> Collection:
        settings = self.settings.of(Path(min(source.source for source in sources)).parent)
        options, catalog = self.request.labels, self.pricing.catalog
        labelled = with_labels(collection, sources, options, settings, catalog)
        if "device" not in labelled.pinned or labelled.collection_key not in self.scan.collections:
            devices = sorted({name.upper() for name in map(self._own_device, sources) if name})
            if len(devices) > 1 and not self.request.device:
                mix = " and ".join(devices)
                raise SourceError(f"its collection would mix {mix}; keep them apart")
        for source in sources:
            if source.source_id is not None:
                check_device(source, self.pricing.inputs_for(labelled).device)
        return labelled

    def _own_device(self, source: Source) -> str | None:
        """Return the device that an earlier option, its settings or its path gives one file."""
        earlier, path = self.earlier_collection(source), Path(source.source)
        if earlier and "device" in earlier.pinned:
            return earlier.device
        return self.settings.of(path.parent).get("device") or device_in(path, self.pricing.catalog)

    def _stored_if_already_tried(self, source: Source, collection: Collection) -> Source:
        """Return the stored record of a file that did not land, if nothing has changed since."""
        old = self.scan.stored.get(source.source)
        tried = old and (old.stamp, old.attempt) == (source.stamp, _attempt(source, collection))
        if old and tried and not self.request.force:
            return replace(old, collection_key=source.collection_key)
        return source

    def _add_superseded(self, source: Source, original: str) -> None:
        old, counted = self.scan.stored.get(source.source), self.scan.stored.get(original)
        if old and old.source_id and not (counted and counted.has_ops):
            self.record(old)  # It leaves in the commit that lands the original.
        else:
            self.record(as_superseded(source, original), final=False)

    def _add_job(
        self, source: Source, collection: Collection, superseded_by: dict[str, str]
    ) -> None:
        try:
            inputs = self.pricing.inputs_for(collection)
        except SourceError as error:
            self.record(with_error(source, error, must_land=True), final=False)
            return
        path, old = source.source, self.scan.stored.get(source.source)
        replaces = [other for other, original in superseded_by.items() if original == path]
        attempted = replace(source, attempt=_attempt(source, collection))
        had_ops = old is not None and old.has_ops
        self.plan.jobs.append(Job(attempted, inputs, replaces, self.scan.must_land(path), had_ops))
        self.plan.outcomes[path] = source


def _is_unread(source: Source) -> bool:
    return source.status == "landed" and not source.source_id


def _attempt(source: Source, collection: Collection) -> str:
    """Return a digest of all that could make another try at an unchanged file end differently."""
    return digest_of(code_version(), collection.device, source.encoding)
