"""Decide what a backfill will do, from the lake's ledger and a first look at each file."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rooflake.discover.files import find_files, stamp_of
from rooflake.discover.grouping import default_keys, short_names
from rooflake.discover.labels import labelled
from rooflake.discover.moves import home_of, moved_keys
from rooflake.discover.repeats import repeats_among
from rooflake.discover.settings import SettingsFiles
from rooflake.discover.survey import inputs_of, not_landed, survey
from rooflake.errors import SourceError
from rooflake.ingest.commit import Edits, with_failure
from rooflake.ingest.pricing import Pricing, check_device
from rooflake.ingest.request import Request
from rooflake.ingest.stage import Job
from rooflake.lake.change import Change
from rooflake.release import code_version, digest_of, files_digest
from rooflake.schema.ledger import Collection, Source


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    """The files to read."""
    edits: Edits = field(default_factory=Edits)
    """What changes without any reading."""
    outcomes: dict[str, Source] = field(default_factory=dict)
    """Every file in scope, as it will stand if it is not read."""
    earlier_failures: dict[str, str | None] = field(default_factory=dict)
    collections: dict[str, Collection] = field(default_factory=dict)
    unsettled: list[str] = field(default_factory=list)
    undated: list[str] = field(default_factory=list)
    """Collections that --since or --until left out for want of a date."""


def plan(request: Request) -> Plan:
    return _Planner(request).plan()


class _Planner:
    def __init__(self, request: Request) -> None:
        self.request = request
        lake = Change(Path(request.lake))
        self.stored, self.collections = lake.sources, lake.collections
        self.pricing = Pricing.load(lake.manifest, request.profiles)
        if request.device:
            self.pricing.catalog.get(request.device)
        self.found = find_files(request.paths, lake.root)
        self.settings = SettingsFiles()
        self.result = Plan(edits=Edits(profile_folders=request.profiles))
        self.result.earlier_failures = {
            path: it.error for path, it in self.stored.items() if it.status == "failed"
        }
        self.digests: dict[str, str | None] = {}

    def plan(self) -> Plan:
        seen = {str(path): self._look_at(path) for path in self.found.files}
        self._leave_unsettled(seen)
        self._follow_moves(seen)
        seen = {path: self._as_stored_if_same(it) for path, it in seen.items()}
        self._place(seen)
        members: dict[str, list[Source]] = defaultdict(list)
        for source in (self.stored | seen).values():
            members[source.collection_key].append(source)
        for key in dict.fromkeys(it.collection_key for it in seen.values()):
            self._plan_collection(key, members[key], seen)
        for path, why in self.found.unreachable.items():
            self._record(Source(path, path, "failed", why))
        self._forget_vanished(seen)
        return self.result

    def _look_at(self, path: Path) -> Source:
        """The stored record of a file that shows no change, or else a fresh survey."""
        old, request = self.stored.get(str(path)), self.request
        encoding = request.encoding or (old.encoding if old else None)
        if old and not request.force and old.encoding == encoding:
            final = old.status == "landed" or (
                old.attempt == code_version() and path not in self.found.roots
            )
            if final and old.stamp and old.stamp == self._stamp(old):
                return old
        must_land = path in self.found.roots or (old is not None and old.source_id is not None)
        return survey(path, encoding, must_land=must_land)

    def _stamp(self, source: Source) -> str | None:
        try:
            return stamp_of(inputs_of(source))
        except OSError:
            return None

    def _digest(self, source: Source) -> str | None:
        if source.digest is None and source.source not in self.digests:
            try:
                self.digests[source.source] = files_digest(inputs_of(source))
            except OSError:  # Equal to no other; the read will report the fault.
                self.digests[source.source] = source.source
        return source.digest or self.digests[source.source]

    def _leave_unsettled(self, seen: dict[str, Source]) -> None:
        """Watch recently written files until they have had time to change again."""
        fresh = [it for it in seen.values() if it.stamp and it is not self.stored.get(it.source)]
        if not (self.request.settle_seconds and fresh):
            return
        newest = max(int(part.split(":")[2]) for it in fresh for part in (it.stamp or "").split())
        settle = self.request.settle_seconds
        time.sleep(min(settle, max(0, newest / 1e9 + settle - time.time())))
        for source in fresh:
            if source.stamp != self._stamp(source):
                self.result.unsettled.append(seen.pop(source.source).source)

    def _follow_moves(self, seen: dict[str, Source]) -> None:
        new = [it for path, it in seen.items() if path not in self.stored and it.format]
        if not new:
            return
        moves = moved_keys(new, self.stored.values(), self._digest)
        moves = {old: now for old, now in moves.items() if now not in self.collections}
        edits = self.result.edits
        for source in list(self.stored.values()) if moves else ():
            home, key = home_of(source), source.collection_key
            if home not in moves:
                continue
            path = moves[home] + source.source.removeprefix(home)
            if path in self.stored:
                continue
            edits.forgotten.append(self.stored.pop(source.source).source)
            self.stored[path] = replace(source, source=path, collection_key=moves.get(key, key))
            edits.sources.append(self.stored[path])
        for old in moves.keys() & self.collections.keys():
            moved = replace(self.collections.pop(old), collection_key=moves[old])
            self.collections[moves[old]] = edits.collections[moves[old]] = moved

    def _as_stored_if_same(self, source: Source) -> Source:
        """A file that was only touched, copied or moved keeps its rows, under a new stamp."""
        old = self.stored.get(source.source)
        if old is None or old is source or old.source_id is None or self.request.force:
            return source
        comparable = source.status == "landed" and old.encoding == source.encoding
        if (
            comparable
            and old.size_bytes == source.size_bytes
            and old.digest == self._digest(source)
        ):
            return replace(old, stamp=source.stamp, status="landed", error=None, attempt=None)
        return source

    def _place(self, seen: dict[str, Source]) -> None:
        """Give each source its collection key, and each new collection its name."""
        by_name = {it.collection: key for key, it in self.collections.items()}
        given: dict[str, str] = {}
        unplaced = []
        for path, source in seen.items():
            old, key = self.stored.get(path), None
            settings = self._settings(source)
            if name := self.request.collection:
                key = by_name.get(name, name)
            elif old and old.format and not Path(old.collection_key).is_absolute():
                key = old.collection_key
            elif isinstance(settings, dict) and "name" in settings:
                given[key := str(settings["folder"])] = settings["name"]
            elif old and old.format:
                key = old.collection_key
            elif source.format:
                unplaced.append(source)
            if key and key != source.collection_key:
                seen[path] = replace(source, collection_key=key)
        waiting = {it.source for it in unplaced}
        placed = (
            it for path, it in (self.stored | seen).items() if it.format and path not in waiting
        )
        for path, key in default_keys(unplaced, placed).items():
            seen[path] = replace(seen[path], collection_key=key)
        keys = {it.collection_key for it in seen.values() if it.status != "skipped" or it.format}
        names = short_names(keys - self.collections.keys(), [*keys, *self.collections], by_name)
        self.names = names | {
            key: it for key, it in given.items() if key in names and it not in by_name
        }

    def _settings(self, source: Source) -> dict[str, Any] | SourceError:
        try:
            return self.settings.of(Path(source.source).parent)
        except SourceError as error:
            return error

    def _plan_collection(self, key: str, members: list[Source], seen: dict[str, Source]) -> None:
        in_scope = [it for it in members if it.source in seen]
        old = self.collections.get(key)
        if old is None and key not in self.names:
            for source in in_scope:
                self._record(source)
            return
        collection, refusal = old or Collection(key, self.names[key]), None
        profiles = [it for it in members if it.format]
        try:
            collection = self._labelled(collection, profiles or members)
        except SourceError as error:
            refusal = error
        if not self._is_in_range(collection):
            return
        self.result.collections[key] = collection
        if collection != old:
            self.result.edits.collections[key] = collection
        candidates = [it for it in profiles if it.status != "failed" or it.source_id]
        changed = any(it is not self.stored.get(it.source) for it in in_scope)
        repeats = repeats_among(candidates, self._digest) if changed else {}
        for source in in_scope:
            self._plan_source(source, collection, refusal, repeats)

    def _labelled(self, collection: Collection, profiles: list[Source]) -> Collection:
        settings = self._settings(min(profiles, key=lambda it: it.source))
        if isinstance(settings, SourceError):
            raise settings
        catalog = self.pricing.catalog
        result = labelled(collection, profiles, self.request.labels, settings, catalog)
        for source in profiles:
            if source.source_id is not None:
                check_device(source, self.pricing.terms(result).profile)
        return result

    def _is_in_range(self, collection: Collection) -> bool:
        since, until, date = self.request.since, self.request.until, collection.date
        if date is None and (since or until):
            self.result.undated.append(collection.collection)
            return False
        return date is None or (since or date) <= date <= (until or date)

    def _plan_source(
        self,
        source: Source,
        collection: Collection,
        refusal: SourceError | None,
        repeats: dict[str, str],
    ) -> None:
        old = self.stored.get(source.source)
        has_rows = old is not None and old.source_id is not None
        attempt = digest_of(code_version(), collection.device, source.encoding)
        if refusal and source.format and source.source_id:
            # Its rows and labels stay as they were, so only this run reports it.
            self.result.outcomes[source.source] = not_landed(source, refusal, must_land=True)
        elif source.status != "landed" or source.source_id is not None:
            self._record(source)
        elif source.source in repeats:
            why = f"it repeats the run in {repeats[source.source]}"
            self._record(replace(source, status="skipped", error=why))
        elif old and (old.stamp, old.attempt) == (source.stamp, attempt) and not self.request.force:
            self._record(replace(old, collection_key=source.collection_key))
        else:
            try:
                if refusal:
                    raise refusal
                terms = self.pricing.terms(collection)
            except SourceError as error:
                self._record(not_landed(source, error, must_land=True), final=False)
                return
            replaces = [path for path, original in repeats.items() if original == source.source]
            must_land = has_rows or Path(source.source) in self.found.roots
            self.result.jobs.append(
                Job(replace(source, attempt=attempt), terms, replaces, must_land)
            )
            self.result.outcomes[source.source] = source

    def _record(self, source: Source, *, final: bool = True) -> None:
        """Note a file that will not be read. A `final` verdict stands until it or rooflake changes."""
        old = self.stored.get(source.source)
        if source.status != "landed" and source.attempt is None:
            is_repeat = source.status == "skipped" and source.format
            source = replace(source, attempt=code_version() if final and not is_repeat else None)
        if source.status == "failed":
            source = with_failure(old, source)
        self.result.outcomes[source.source] = source
        if source != old:
            self.result.edits.sources.append(source)

    def _forget_vanished(self, seen: dict[str, Source]) -> None:
        """A deleted file keeps its rows. One that had none is no longer listed."""
        roots = tuple(f"{root}/" for root in self.found.roots)
        for path, source in self.stored.items():
            listed = path in seen or path in self.found.unreachable or path in self.result.unsettled
            if source.source_id is None and not listed and f"{path}/".startswith(roots):
                self.result.edits.forgotten.append(path)
