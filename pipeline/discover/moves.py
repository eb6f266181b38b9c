"""Recognise files that were moved, renamed, compressed or remounted, so that none lands twice."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from rooflake.discover.paths import collection_folder, date_in
from rooflake.discover.survey import likeness
from rooflake.read.names import process_root
from rooflake.schema.ledger import Source

SameContent = Callable[[Source, Source], bool]


def moved_files(
    new: Iterable[Source], stored: Iterable[Source], same: SameContent
) -> dict[str, str]:
    """Map old paths to new ones. A source has moved when it is gone, and its content turns up."""
    alike: dict[Hashable, list[Source]] = defaultdict(list)
    for source in stored:
        if source.source_id is not None:
            alike[likeness(source)].append(source)
    exists = cache(os.path.exists)
    pairs = [
        (old, source)
        for source in new
        for old in alike[likeness(source)]
        if not exists(old.source) and not _is_another_night(old, source) and same(old, source)
    ]
    moves: dict[str, str] = {}
    arrived = set()
    # Among equal files, the one whose path ends most alike is the one that moved.
    for old, source in sorted(pairs, key=lambda it: -_shared_tail(it[0].source, it[1].source)):
        if old.source not in moves and source.source not in arrived:
            moves[old.source] = source.source
            arrived.add(source.source)
    return moves


def moved_collection(
    key: str, members: Sequence[Source], moves: Mapping[str, str], taken: Collection[str]
) -> tuple[str, dict[str, str]]:
    """A collection's key after some of its files have moved, and the new paths of them all.

    Files that were changed or deleted on the way go along with the folder that they were in.
    """
    paths = {it.source: moves[it.source] for it in members if it.source in moves}
    old, new = map(Path, min(paths.items()))
    if not old.is_relative_to(key) or new.is_relative_to(key):
        return key, paths
    if any(it.source_id and Path(it.source).exists() for it in members):
        return key, paths
    depth = len(old.relative_to(key).parts)
    homes = [collection_folder(new)] * bool(depth) + [str(process_root(new)), str(new)]
    if depth and _shared_tail(str(old), str(new)) >= depth:
        homes.insert(0, home := str(new.parents[depth - 1]))
        inside = (it.source for it in members if Path(it.source).is_relative_to(key))
        paths = {it: home + it.removeprefix(key) for it in inside} | paths
    return next((it for it in homes if it not in taken), key), paths


def _is_another_night(old: Source, new: Source) -> bool:
    dates = {date_in(Path(it.source).parts[:-5:-1]) for it in (old, new)}
    return len(dates - {None}) > 1


def _shared_tail(one: str, other: str) -> int:
    pairs = zip(reversed(Path(one).parts), reversed(Path(other).parts), strict=False)
    return next((at for at, (a, b) in enumerate(pairs) if a != b), 0)
