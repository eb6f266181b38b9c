"""Which collection a new source belongs to, and what a new collection is called."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from rooflake.discover.paths import capture_root, date_in, without_slice
from rooflake.read.formats import FORMATS
from rooflake.schema.ledger import Source

_RANKS_START_WITHIN_NS = 600 * 10**9


def folder_key(path: Path) -> str:
    """The nearest folder that is not the profiler's own."""
    return str(capture_root(path).parent)


def unit_of(source: Source) -> Path:
    """The same for all the files that one process of one capture wrote."""
    return without_slice(capture_root(Path(source.source)))


@dataclass
class _Capture:
    key: str | None
    members: list[Source] = field(default_factory=list)
    ranks: set[int | None] = field(default_factory=set)

    def add(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self.members.append(source)
            self.ranks.add(source.rank)

    def distance_ns(self, source: Source) -> int | None:
        """How far apart they started, if `source` can be one more rank of this capture."""
        first = self.members[0]
        if source.rank is None or self.ranks & {None, source.rank}:
            return None
        if source.started_ns is None or first.started_ns is None:
            return 0 if _named_date(source) == _named_date(first) else None
        apart = abs(source.started_ns - first.started_ns)
        days = (_named_date(source), _named_date(first))
        # Ranks that start either side of midnight are named for different days, and for their own.
        other_day = days[0] != days[1] and source.started_ns == first.started_ns
        return apart if apart <= _RANKS_START_WITHIN_NS and not other_day else None


def default_keys(new: Iterable[Source], placed: Iterable[Source]) -> dict[str, str]:
    """Return a collection key for each new source, given those that already have theirs."""
    keys = {}
    traces: dict[str, list[Source]] = defaultdict(list)
    for source in new:
        path, known = Path(source.source), FORMATS[source.format or ""]
        if known.stands_alone:
            keys[source.source] = source.source
        elif known.kind == "table":
            keys[source.source] = folder_key(path)
        else:
            traces[folder_key(path)].append(source)
    earlier: dict[str, list[Source]] = defaultdict(list)
    for source in placed if traces else ():
        if source.kind == "trace" and not FORMATS[source.format or ""].stands_alone:
            earlier[folder_key(Path(source.source))].append(source)
    for folder, sources in traces.items():
        keys |= _trace_keys(folder, sources, earlier[folder])
    return keys


def _trace_keys(folder: str, new: list[Source], placed: list[Source]) -> dict[str, str]:
    by_key = {it.collection_key: _Capture(it.collection_key) for it in placed}
    by_unit = {unit_of(it): by_key[it.collection_key] for it in placed}
    by_start = {(it.format, it.started_ns): by_key[it.collection_key] for it in placed}
    for source in placed:
        by_key[source.collection_key].add([source])
    captures = list(by_key.values())
    for source in sorted(new, key=lambda it: (it.started_ns or 0, it.source)):
        capture = (
            by_unit.get(unit_of(source)) or _twin(source, by_start) or _nearest(source, captures)
        )
        if capture is None:
            captures.append(capture := _Capture(None))
        capture.add([source])
        by_unit[unit_of(source)] = by_start[source.format, source.started_ns] = capture
    keys = {}
    for capture in captures:
        first = capture.members[0]
        alone = len(captures) == 1 and not _is_a_dated_drop(first)
        key = capture.key or (folder if alone else str(capture_root(Path(first.source))))
        keys |= {source.source: key for source in capture.members}
    return {source.source: keys[source.source] for source in new}


def _nearest(source: Source, captures: list[_Capture]) -> _Capture | None:
    if source.rank is None:
        return None
    fitting = [(apart, it) for it in captures if (apart := it.distance_ns(source)) is not None]
    return min(fitting, key=lambda it: it[0])[1] if fitting else None


def _twin(
    source: Source, by_start: dict[tuple[str | None, int | None], _Capture]
) -> _Capture | None:
    """The capture that holds the same run in its other format."""
    pairs = [{it.name, it.repeats} for it in FORMATS.values() if it.repeats]
    others = [name for pair in pairs if source.format in pair for name in pair - {source.format}]
    found = (by_start.get((name, source.started_ns)) for name in others if source.started_ns)
    return next(filter(None, found), None)


def _named_date(source: Source) -> object:
    return date_in([unit_of(source).name])


def _is_a_dated_drop(source: Source) -> bool:
    """A bare file that someone dated is the first of many. msprof's own time stamp is no sign."""
    path = Path(source.source)
    stamped = path.name.partition(".")[0][-14:].isdigit()
    return capture_root(path) == path and not stamped and date_in([path.name]) is not None


def short_names(
    new_keys: Iterable[str], all_keys: Iterable[str], taken: Collection[str]
) -> dict[str, str]:
    """Name each new collection by the shortest suffix of its key that fits no other."""
    owners: dict[str, int] = defaultdict(int)
    for key in set(all_keys):
        for suffix in _suffixes(key):
            owners[suffix] += 1
    return {
        key: next((it for it in _suffixes(key) if owners[it] <= 1 and it not in taken), key)
        for key in new_keys
    }


def _suffixes(key: str) -> list[str]:
    parts = PurePath(key).parts
    return ["/".join(parts[-size:]) for size in range(1, len(parts))]
