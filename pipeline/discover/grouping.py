"""The default collection of a new source. Traces share one only as parts of one capture."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rooflake.discover.paths import collection_folder, date_in, version_in
from rooflake.read.formats import FORMATS
from rooflake.read.names import has_profilers_stamp, process_root, without_slice
from rooflake.schema.ledger import Source

_RANKS_START_WITHIN_NS = 120 * 10**9


@dataclass(eq=False)
class _Capture:
    key: str | None = None
    members: list[Source] = field(default_factory=list)
    ranks: set[int | None] = field(default_factory=set)

    def distance_ns(self, source: Source) -> int | None:
        """How far apart they started, if `source` can be one more rank of this capture."""
        first = self.members[0]
        if self.ranks & {None, source.rank}:
            return None
        apart = (
            abs(source.started_ns - first.started_ns)
            if source.started_ns and first.started_ns
            else 0
        )
        # Names may differ in date across midnight, but then so do the start times.
        other_day = not apart and _named_date(source) != _named_date(first)
        return None if other_day or apart > _RANKS_START_WITHIN_NS else apart


def default_keys(new: Iterable[Source], placed: Sequence[Source]) -> dict[str, str]:
    """Return a collection key for each new source, given those that already have theirs."""
    keys, taken = {}, {it.collection_key for it in placed if it.kind == "trace"}
    folders: dict[tuple[str, str | None], tuple[list[Source], list[Source]]] = defaultdict(
        lambda: ([], [])
    )
    for source in new:
        if FORMATS[source.format or ""].stands_alone:
            keys[source.source] = source.source
        else:
            folders[collection_folder(Path(source.source)), source.kind][0].append(source)
    for source in placed if folders else ():
        home = collection_folder(Path(source.source)), source.kind
        if home in folders and not FORMATS[source.format or ""].stands_alone:
            folders[home][1].append(source)
    for (folder, kind), (arriving, there) in folders.items():
        if kind == "table":
            keys |= _table_keys(folder, arriving, there)
        else:
            keys |= _keys_in(folder, _captures(arriving, there), arriving, taken)
    return keys


def _table_keys(folder: str, new: list[Source], placed: list[Source]) -> dict[str, str]:
    """Tables share their folder, unless it names no version and they state different ones."""
    homes = {it.version: it.collection_key for it in placed}
    versions = {it.version for it in (*new, *placed)} - {None}
    if len(versions) < 2 or version_in(Path(folder).parts):
        return {it.source: folder for it in new}
    return {it.source: homes.setdefault(it.version, it.source) for it in new}


def ties_of(source: Source) -> list[Hashable]:
    """What a file has in common with the other slices, and other exports, of its table."""
    path, known = Path(source.source), FORMATS[source.format or ""]
    root, family = process_root(path), known.repeats or known.name
    ties: list[Hashable] = [without_slice(path)]
    if source.started_ns and root != path:
        ties.append((root, family, source.started_ns))
    return ties


def _captures(new: list[Source], placed: list[Source]) -> list[_Capture]:
    by_key = {it.collection_key: _Capture(it.collection_key) for it in placed}
    captures = list(by_key.values())
    by_tie: dict[Hashable, _Capture] = {}

    def add(source: Source, capture: _Capture) -> None:
        capture.members.append(source)
        capture.ranks.add(source.rank)
        by_tie.update(dict.fromkeys([*ties_of(source), *run_marks(source, source.format)], capture))

    for source in placed:
        add(source, by_key[source.collection_key])
    for source in sorted(new, key=lambda it: (it.started_ns or 0, it.source)):
        twins = (it for name in _twin_formats(source) for it in run_marks(source, name))
        tied = (by_tie[it] for it in (*ties_of(source), *twins) if it in by_tie)
        capture = next(tied, None) or _nearest(source, captures)
        if capture is None:
            captures.append(capture := _Capture())
        add(source, capture)
    return captures


def run_marks(source: Source, as_format: str | None) -> list[Hashable]:
    """How a file of another format that holds the same run is known: by folder, or by its start."""
    path = Path(source.source)
    marks: list[Hashable] = [(as_format, process_root(path))]
    return [*marks, (as_format, path.parent, source.started_ns)] if source.started_ns else marks


def _twin_formats(source: Source) -> set[str | None]:
    own = FORMATS[source.format or ""]
    return {it.name for it in FORMATS.values() if it.repeats == own.name or it.name == own.repeats}


def _nearest(source: Source, captures: list[_Capture]) -> _Capture | None:
    if source.rank is None:
        return None
    fitting = [(apart, it) for it in captures if (apart := it.distance_ns(source)) is not None]
    return min(fitting, key=lambda it: it[0])[1] if fitting else None


def _keys_in(
    folder: str, captures: list[_Capture], new: list[Source], taken: set[str]
) -> dict[str, str]:
    """A capture that is alone takes the folder's path. Others take their own."""
    keys: dict[str, str] = {}
    for capture in captures:
        path = Path(capture.members[0].source)
        choices = [str(process_root(path)), str(path)]
        if len(captures) == 1 and not _is_a_dated_drop(path):
            choices.insert(0, folder)
        key = capture.key or next((it for it in choices if it not in taken), str(path))
        taken.add(key)
        keys |= {source.source: key for source in capture.members}
    return {source.source: keys[source.source] for source in new}


def _named_date(source: Source) -> object:
    return date_in([process_root(Path(source.source)).name])


def _is_a_dated_drop(path: Path) -> bool:
    """A bare file that someone dated is the first of many."""
    return (
        process_root(path) == path
        and not has_profilers_stamp(path)
        and date_in([path.name]) is not None
    )
