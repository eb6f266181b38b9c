"""Recognise a folder that was moved or remounted, so that it is not landed twice."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from rooflake.discover.paths import date_in
from rooflake.schema.ledger import Source


def moved_keys(
    new: Iterable[Source], stored: Iterable[Source], digest: Callable[[Source], str | None]
) -> dict[str, str]:
    """Map the key of each moved collection to its key now.

    A collection has moved when its path is gone and one of its files turns up elsewhere.
    """
    by_size: dict[int | None, list[Source]] = defaultdict(list)
    for source in stored:
        if source.source_id is not None:
            by_size[source.size_bytes].append(source)
    gone: dict[str, bool] = {}
    moves: dict[str, str] = {}
    for source in new:
        matches = []
        for old in by_size[source.size_bytes]:
            home = home_of(old)
            if home not in gone:
                gone[home] = not Path(home).exists()
            if gone[home] and home not in moves and (now := _new_home(old, source)):
                matches.append((_shared_tail(home, now), home, now, old))
        for _, home, now, old in sorted(matches, key=lambda it: it[:2], reverse=True):
            if now not in moves.values() and old.digest == digest(source):
                moves[home] = now
                break
    return moves


def home_of(source: Source) -> str:
    """The path whose move carries the source along: its collection's, or else its own."""
    key = source.collection_key
    return key if Path(source.source).is_relative_to(key) else source.source


def _new_home(old: Source, new: Source) -> str | None:
    inside = Path(old.source).relative_to(home_of(old)).parts
    path = Path(new.source)
    if inside and path.parts[-len(inside) :] != inside:
        return None
    home = path.parents[len(inside) - 1] if inside else path
    dates = {date_in(it.parts[:-3:-1]) for it in (home, Path(home_of(old)))} - {None}
    return str(home) if len(dates) < 2 else None  # Another night is no move, however alike.


def _shared_tail(one: str, other: str) -> int:
    pairs = zip(reversed(Path(one).parts), reversed(Path(other).parts), strict=False)
    return next((at for at, (a, b) in enumerate(pairs) if a != b), 0)
