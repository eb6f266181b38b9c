"""Give each source its collection, and each new collection its name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from rooflake.discover.duplicates import run_keys, slice_and_export_keys
from rooflake.discover.files import reader_of
from rooflake.discover.labels import SettingsFiles
from rooflake.discover.paths import collection_folder, date_in, version_in
from rooflake.discover.scan import Scan
from rooflake.errors import SourceError
from rooflake.read.readers import READERS, profiler_output_root
from rooflake.schema.sources import Source

_RANKS_START_WITHIN_NS = 120 * 10**9


def assign_collections(scan: Scan, settings: SettingsFiles, name: str | None) -> dict[str, str]:
    """Set the collection keys in `scan.seen`, and return the names of the new collections by key.

    `name` wins, then a name given earlier, then a `collection.toml`, then a source's old key.
    """
    keys_by_name = {collection.collection: key for key, collection in scan.collections.items()}
    keys, asked_for, unassigned = {}, {}, {}
    for path, source in scan.seen.items():
        old, labels = scan.stored.get(path), {}
        with suppress(SourceError):  # Reported when the collection is labelled.
            labels = settings.of(Path(path).parent)
        was_assigned = old and old.format and (old.source_id or old.status == "skipped")
        old_key = old.collection_key if old and was_assigned else None
        if name:
            keys[path] = keys_by_name.get(name, name)
        elif "name" in labels and (not old_key or Path(old_key).is_absolute()):
            keys[path] = str(labels["folder"])
            asked_for[keys[path]] = labels["name"]
        elif old_key:
            keys[path] = old_key
        elif source.format:
            unassigned[path] = source
    scan.assigned_by_default = set(unassigned)
    assigned = [
        replace(source, collection_key=keys.get(path, source.collection_key))
        for path, source in (scan.stored | scan.seen).items()
        if source.format and path not in unassigned
    ]
    for path, key in (keys | default_keys(unassigned.values(), assigned)).items():
        if key != scan.seen[path].collection_key:
            scan.seen[path] = replace(scan.seen[path], collection_key=key)

    used = {source.collection_key for source in scan.seen.values() if source.has_collection}
    names = short_names(used - scan.collections.keys(), [*used, *scan.collections], keys_by_name)
    free = {key: wanted for key, wanted in asked_for.items() if wanted not in keys_by_name}
    return {key: free.get(key, short_name) for key, short_name in names.items()}


def short_names(new: Iterable[str], keys: Iterable[str], taken: Collection[str]) -> dict[str, str]:
    """Name each `new` key by its shortest suffix that fits no other key and is not `taken`."""
    owners = Counter(suffix for key in set(keys) for suffix in _suffixes(key))
    return {
        key: next((name for name in _suffixes(key) if owners[name] <= 1 and name not in taken), key)
        for key in new
    }


def _suffixes(key: str) -> list[str]:
    path = Path(key)
    sizes = range(1, len(path.parts)) if path.is_absolute() else ()
    return ["/".join(path.parts[-size:]) for size in sizes]


def default_keys(new: Iterable[Source], assigned: Sequence[Source]) -> dict[str, str]:
    """Return a collection key for each new source. Traces share one only as parts of one run."""
    keys, taken = {}, {source.collection_key for source in assigned if source.kind == "trace"}
    arriving, present = defaultdict(list), defaultdict(list)
    for source in new:
        if reader_of(source).is_whole_run:
            keys[source.source] = source.source
        else:
            arriving[collection_folder(Path(source.source)), source.kind].append(source)
    for source in assigned if arriving else ():
        place = collection_folder(Path(source.source)), source.kind
        if place in arriving and not reader_of(source).is_whole_run:
            present[place].append(source)
    for (folder, kind), sources in arriving.items():
        if kind == "table":
            keys |= _keys_for_tables(folder, sources, present[folder, kind])
        else:
            keys |= _keys_for_traces(folder, sources, present[folder, kind], taken)
    return keys


def _keys_for_tables(folder: str, new: list[Source], assigned: list[Source]) -> dict[str, str]:
    """Key tables by their folder, unless it names no version and they state different ones."""
    by_version = {source.version: source.collection_key for source in assigned}
    versions = {source.version for source in (*new, *assigned)} - {None}
    if len(versions) < 2 or version_in(Path(folder).parts):
        return {source.source: folder for source in new}
    return {source.source: by_version.setdefault(source.version, source.source) for source in new}


def _keys_for_traces(
    folder: str, new: list[Source], assigned: list[Source], taken: set[str]
) -> dict[str, str]:
    """Key a run by its folder if it is alone there, or else by its own path. Adds to `taken`."""
    keys: dict[str, str] = {}
    runs = _group_into_runs(new, assigned)
    for run in runs:
        path, reader = Path(run.members[0].source), reader_of(run.members[0])
        choices = [str(profiler_output_root(path)), str(path)]
        # A bare file that someone dated is the first of many, so it leaves the folder's key free.
        is_bare = profiler_output_root(path) == path and not reader.name_has_export_time(path)
        if len(runs) == 1 and not (is_bare and date_in([path.name])):
            choices.insert(0, folder)
        key = run.key or next((choice for choice in choices if choice not in taken), str(path))
        taken.add(key)
        keys |= {source.source: key for source in run.members}
    return {source.source: keys[source.source] for source in new}


@dataclass(eq=False)
class _Run:
    """The trace files of one run: its ranks, their slices and their other exports."""

    key: str | None = None
    members: list[Source] = field(default_factory=list)
    ranks: set[int | None] = field(default_factory=set)

    def gap_ns(self, source: Source) -> int | None:
        """Return how far apart they started, or None if `source` cannot be one more rank."""
        first = self.members[0]
        if source.rank is None or self.ranks & {None, source.rank}:
            return None
        ours, theirs = first.started_ns, source.started_ns
        gap = abs(ours - theirs) if ours and theirs else 0
        # Names may differ in date across midnight, but then so do the start times.
        other_day = not gap and _named_date(source) != _named_date(first)
        return None if other_day or gap > _RANKS_START_WITHIN_NS else gap


def _group_into_runs(new: list[Source], assigned: list[Source]) -> list[_Run]:
    stored_runs = {source.collection_key: _Run(source.collection_key) for source in assigned}
    runs = list(stored_runs.values())
    run_of: dict[Hashable, _Run] = {}

    def add(source: Source, run: _Run) -> None:
        run.members.append(source)
        run.ranks.add(source.rank)
        run_of.update(
            dict.fromkeys([*slice_and_export_keys(source), *run_keys(source, source.format)], run)
        )

    for source in assigned:
        add(source, stored_runs[source.collection_key])
    for source in sorted(new, key=lambda source: (source.started_ns or 0, source.source)):
        keys, own = slice_and_export_keys(source), reader_of(source)
        for other in READERS.values():
            if other.preferred_format == own.name or other.name == own.preferred_format:
                keys += run_keys(source, other.name)
        run = next((run_of[key] for key in keys if key in run_of), None) or _nearest(source, runs)
        if run is None:
            runs.append(run := _Run())
        add(source, run)
    return runs


def _nearest(source: Source, runs: list[_Run]) -> _Run | None:
    gaps = {run: gap for run in runs if (gap := run.gap_ns(source)) is not None}
    return min(gaps, key=lambda run: gaps[run], default=None)


def _named_date(source: Source) -> object:
    return date_in([profiler_output_root(Path(source.source)).name])
