"""Recognise a run that the lake already has: in a file that moved, a copy or another export."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from rooflake.discover.files import reader_of
from rooflake.discover.paths import collection_folder, date_in
from rooflake.read.readers import profiler_output_root
from rooflake.schema.sources import Source

SameContent = Callable[[Source, Source], bool]


def duplicate_key(source: Source) -> Hashable:
    """Return a key that two copies of a file share. Only files with one key need be compared."""
    if source.kind == "table":  # A table takes its op type from its name, so the name counts.
        return source.format, re.split(r"[ .(]|[-_]copy", Path(source.source).name)[0]
    return source.format, source.started_ns


def slice_and_export_keys(source: Source) -> list[Hashable]:
    """Return the key that a file shares with its other slices, then any with its other exports."""
    path, reader = Path(source.source), reader_of(source)
    keys: list[Hashable] = [reader.unsliced_path(path.with_name(path.name.removesuffix(".gz")))]
    if source.started_ns and (root := profiler_output_root(path)) != path:
        keys.append((root, reader.preferred_format or reader.name, source.started_ns))
    return keys


def run_keys(source: Source, format_name: str | None) -> list[Hashable]:
    """Return the keys, by folder and by start, of a file that holds this run in that format."""
    path = Path(source.source)
    keys: list[Hashable] = [(format_name, profiler_output_root(path))]
    return [*keys, (format_name, path.parent, source.started_ns)] if source.started_ns else keys


def superseded_among(sources: Sequence[Source], same: SameContent) -> dict[str, str]:
    """Map the path of each source that repeats another's run to the path of the one that counts."""
    counted: dict[Hashable, Source] = {}
    alike: dict[Hashable, list[Source]] = defaultdict(list)
    superseded_by = {}
    for source in sorted(sources, key=_preference):
        slice_key, *export_keys = keys = slice_and_export_keys(source)
        if preferred_format := reader_of(source).preferred_format:
            keys += run_keys(source, preferred_format)
        candidates = alike[duplicate_key(source), source.rank]
        copies = (candidate for candidate in candidates if same(candidate, source))
        original = next((counted[key] for key in keys if key in counted), None) or next(
            copies, None
        )
        if original is None:
            candidates.append(source)
            counted |= dict.fromkeys([*export_keys, *run_keys(source, source.format)], source)
            continue
        superseded_by[source.source] = original.source
        if original.format != source.format:  # Then it holds this table's later slices too.
            counted[slice_key] = original
    return superseded_by


def _preference(source: Source) -> tuple[object, ...]:
    """Sort first the better format, the earlier slice, the fuller export, the one that landed."""
    return (
        reader_of(source).preferred_format is not None,
        source.started_ns or 0,
        -(source.size_bytes or 0),
        source.source_id is None,
        len(source.source),
        source.source,
    )


def moved_files(new: list[Source], stored: Iterable[Source], same: SameContent) -> dict[str, str]:
    """Map old paths to new ones. A source has moved when it is gone, and its content turns up."""
    alike: dict[Hashable, list[Source]] = defaultdict(list)
    for source in stored:
        if source.source_id is not None:
            alike[duplicate_key(source)].append(source)
    exists = cache(os.path.exists)
    pairs = [
        (old.source, source.source)
        for source in new
        for old in alike[duplicate_key(source)]
        if not exists(old.source) and not _dates_differ(old, source) and same(old, source)
    ]
    moves, arrived = {}, set()
    # Among equal files, the one whose path ends most alike is the one that moved.
    for old_path, new_path in sorted(pairs, key=lambda pair: -_common_tail_length(*pair)):
        if old_path not in moves and new_path not in arrived:
            moves[old_path] = new_path
            arrived.add(new_path)
    return moves


def moved_collection(
    key: str, members: Sequence[Source], moves: Mapping[str, str], taken: Collection[str]
) -> tuple[str, dict[str, str]]:
    """Return a collection's key after some of its files have moved, and its files' new paths."""
    paths = {member.source: moves[member.source] for member in members if member.source in moves}
    old, new = map(Path, min(paths.items()))
    if not old.is_relative_to(key) or new.is_relative_to(key):
        return key, paths
    if any(member.source_id and Path(member.source).exists() for member in members):
        return key, paths
    depth = len(old.relative_to(key).parts)
    choices = [collection_folder(new)] * bool(depth) + [str(profiler_output_root(new)), str(new)]
    if depth and _common_tail_length(str(old), str(new)) >= depth:
        # The whole folder moved, so files that were changed or deleted on the way go along.
        choices.insert(0, folder := str(new.parents[depth - 1]))
        inside = (member.source for member in members if Path(member.source).is_relative_to(key))
        paths = {path: folder + path.removeprefix(key) for path in inside} | paths
    return next((choice for choice in choices if choice not in taken), key), paths


def _dates_differ(old: Source, new: Source) -> bool:
    dates = {date_in(Path(source.source).parts[:-5:-1]) for source in (old, new)}
    return len(dates - {None}) > 1


def _common_tail_length(one: str, other: str) -> int:
    pairs = zip(reversed(Path(one).parts), reversed(Path(other).parts), strict=False)
    return next((length for length, (ours, theirs) in enumerate(pairs) if ours != theirs), 0)
