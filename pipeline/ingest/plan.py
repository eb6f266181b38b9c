"""Decide what a backfill will do: which files to read, and what changes without any reading."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from rooflake.digests import code_version, digest_of
from rooflake.discover.files import find_files, resolved_roots
from rooflake.discover.labels import check_device, device_in, labelled
from rooflake.discover.placing import place
from rooflake.discover.repeats import repeats_among
from rooflake.discover.scan import Scan
from rooflake.discover.settings import SettingsFiles
from rooflake.discover.survey import not_landed
from rooflake.errors import SourceError
from rooflake.ingest.commit import Edits, as_repeat, with_failure
from rooflake.ingest.pricing import Pricing
from rooflake.ingest.request import Request
from rooflake.ingest.stage import Job
from rooflake.lake.manifest import Manifest, belongs_to_a_lake, read_manifest
from rooflake.lake.state import State
from rooflake.schema.ledger import Collection, Source


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    edits: Edits = field(default_factory=Edits)
    outcomes: dict[str, Source] = field(default_factory=dict)
    """Every file in scope, as it will stand if it is not read."""
    earlier_failures: dict[str, str | None] = field(default_factory=dict)
    collections: dict[str, Collection] = field(default_factory=dict)
    unsettled: list[str] = field(default_factory=list)
    undated: list[str] = field(default_factory=list)
    """Collections that --since or --until left out for want of a date."""


def check(request: Request) -> Pricing:
    """Raise `UsageError` for a path, profile or device that is wrong, before any work starts."""
    resolved_roots(request.paths)
    pricing = Pricing.load(read_manifest(Path(request.lake)) or Manifest(), request.profiles)
    if request.device:
        pricing.catalog.get(request.device)
    return pricing


def plan(request: Request) -> Plan:
    pricing, lake = check(request), State(Path(request.lake))
    scan = Scan(find_files(request.paths, belongs_to_a_lake), lake.sources, lake.collections)
    scan.look(encoding=request.encoding, force=request.force, settle_seconds=request.settle_seconds)
    planner = _Planner(request, pricing, scan)
    names = place(scan, planner.settings, request.collection)
    planner.plan.edits.placed_by_default = scan.placed_by_default
    members: dict[str, list[Source]] = defaultdict(list)
    for source in (scan.stored | scan.seen).values():
        members[source.collection_key].append(source)
    for key in dict.fromkeys(it.collection_key for it in scan.seen.values()):
        if key in scan.collections:
            planner.add_collection(scan.collections[key], members[key])
        elif key in names:
            # Sources that are given a new collection bring their labels along.
            earlier = next(
                filter(None, map(planner.earlier_collection, members[key])), Collection(key, "")
            )
            planner.add_collection(
                replace(earlier, collection_key=key, collection=names[key]), members[key]
            )
        else:
            planner.record(*(it for it in members[key] if it.source in scan.seen))
    for path, why in scan.found.unreachable.items():
        planner.record(Source(path, path, "failed", why))
    return planner.plan


class _Planner:
    def __init__(self, request: Request, pricing: Pricing, scan: Scan) -> None:
        self.request, self.pricing, self.scan = request, pricing, scan
        self.settings = SettingsFiles()
        now = scan.moved.values()
        edits = Edits(
            sources=[scan.stored[it] for it in now if it in scan.stored],
            collections={it: (None, scan.collections[it]) for it in now if it in scan.collections},
            forgotten=[*scan.moved, *scan.vanished()],
            profile_folders=request.profiles,
        )
        failures = {path: it.error for path, it in scan.stored.items() if it.status == "failed"}
        self.plan = Plan(edits=edits, earlier_failures=failures, unsettled=scan.unsettled)

    def earlier_collection(self, source: Source) -> Collection | None:
        old = self.scan.stored.get(source.source)
        return self.scan.collections.get(old.collection_key) if old and old.source_id else None

    def add_collection(self, collection: Collection, members: list[Source]) -> None:
        key, refusal = collection.collection_key, None
        profiles = [it for it in members if it.format]
        try:
            collection = self._labelled(collection, profiles or members)
        except SourceError as error:
            refusal = error
        if not self._is_in_range(collection):
            return
        self.plan.collections[key] = collection
        self.plan.edits.collections[key] = self.scan.collections.get(key), collection
        members = [self._if_tried_before(it, collection) for it in members]
        in_scope = [it for it in members if it.source in self.scan.seen]
        repeats = {}
        if any(map(self.scan.is_fresh, in_scope)):
            usable = [
                it for it in members if it.has_ops or (it.status == "landed" and not it.source_id)
            ]
            repeats = repeats_among(usable, self.scan.same_content)
        for source in in_scope:
            if refusal and source.source_id:
                # Its rows and labels stay as they were, so only this run reports it.
                self.plan.outcomes[source.source] = not_landed(source, refusal, must_land=True)
            elif source.status != "landed":
                self.record(source)
            elif source.source in repeats:
                self._add_repeat(source, repeats[source.source])
            elif source.source_id:
                self.record(source)
            else:
                self._add_job(source, collection, refusal, repeats)

    def record(self, *sources: Source, final: bool = True) -> None:
        """Note files that are not read. A `final` verdict stands until they or rooflake change."""
        for source in sources:
            old = self.scan.stored.get(source.source)
            if final and source.status != "landed" and source.attempt is None:
                source = replace(source, attempt=code_version())
            if source.status == "failed":
                source = with_failure(old, source)
            self.plan.outcomes[source.source] = source
            if source != old:
                self.plan.edits.sources.append(source)

    def _labelled(self, collection: Collection, sources: list[Source]) -> Collection:
        settings = self.settings.of(Path(min(it.source for it in sources)).parent)
        result = labelled(collection, sources, self.request.labels, settings, self.pricing.catalog)
        if "device" not in result.pinned or result.collection_key not in self.scan.collections:
            self._refuse_mixed_devices(sources)
        for source in sources:
            if source.source_id is not None:
                check_device(source, self.pricing.terms(result).profile)
        return result

    def _refuse_mixed_devices(self, sources: list[Source]) -> None:
        def named(source: Source) -> str | None:
            earlier, path = self.earlier_collection(source), Path(source.source)
            if earlier and "device" in earlier.pinned:
                return earlier.device
            return self.settings.of(path.parent).get("device") or device_in(
                path, self.pricing.catalog
            )

        devices = {it.upper() for it in map(named, sources) if it}
        if len(devices) > 1 and not self.request.device:
            raise SourceError(
                f"its collection would mix {' and '.join(sorted(devices))}; keep them apart"
            )

    def _if_tried_before(self, source: Source, collection: Collection) -> Source:
        """The stored verdict on a file that did not land, unless anything has changed since."""
        old = self.scan.stored.get(source.source)
        tried = old and (old.stamp, old.attempt) == (source.stamp, _attempt(source, collection))
        return (
            replace(old, collection_key=source.collection_key)
            if old and tried and not self.request.force
            else source
        )

    def _is_in_range(self, collection: Collection) -> bool:
        since, until, date = self.request.since, self.request.until, collection.date
        if date is None and (since or until):
            self.plan.undated.append(collection.collection)
            return False
        return date is None or (since or date) <= date <= (until or date)

    def _add_repeat(self, source: Source, original: str) -> None:
        old, counted = self.scan.stored.get(source.source), self.scan.stored.get(original)
        if old and old.source_id and not (counted and counted.has_ops):
            self.record(old)  # It leaves in the commit that lands the original.
        else:
            self.record(as_repeat(source, original), final=False)

    def _add_job(
        self,
        source: Source,
        collection: Collection,
        refusal: SourceError | None,
        repeats: dict[str, str],
    ) -> None:
        old = self.scan.stored.get(source.source)
        try:
            if refusal:
                raise refusal
            terms = self.pricing.terms(collection)
        except SourceError as error:
            self.record(not_landed(source, error, must_land=True), final=False)
            return
        replaces = [path for path, original in repeats.items() if original == source.source]
        must_land = self.scan.must_land(source.source)
        has_rows = old is not None and old.has_ops
        job = Job(
            replace(source, attempt=_attempt(source, collection)),
            terms,
            replaces,
            must_land,
            has_rows,
        )
        self.plan.jobs.append(job)
        self.plan.outcomes[source.source] = source


def _attempt(source: Source, collection: Collection) -> str:
    return digest_of(code_version(), collection.device, source.encoding)
