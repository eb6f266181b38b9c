"""Find the files under some paths, identify each, and tell whether one has changed."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rooflake.digests import bytes_digest, files_digest
from rooflake.discover.paths import collection_folder
from rooflake.errors import SourceError, UsageError
from rooflake.read.file import InputFile
from rooflake.read.reader import Reader
from rooflake.read.readers import READERS, NotAProfileError, open_source
from rooflake.schema.sources import Source

_TEMPORARY = re.compile(r"(\.(tmp|temp|part|partial|crdownload|bak|orig|swp)|~)$", re.IGNORECASE)


@dataclass
class Found:
    roots: set[str]
    files: list[Path] = field(default_factory=list)
    unreachable: dict[str, str] = field(default_factory=dict)
    """The paths that could not be looked at, each with the reason."""


def resolved_roots(paths: Iterable[str]) -> list[Path]:
    roots = [Path(path).resolve() for path in paths]
    for root in roots:
        if not root.exists():
            raise UsageError(f"{root} does not exist")
    return roots


def find_files(paths: Iterable[str], left_out: Callable[[Path], bool]) -> Found:
    """Return each file under `paths` once, by its resolved path, unless hidden or `left_out`."""
    roots = resolved_roots(paths)
    found = Found(set(map(str, roots)))
    files = {root for root in roots if root.is_file()}
    waiting = {root for root in roots if root.is_dir()}
    visited = set()
    while waiting:
        visited.add(folder := waiting.pop())
        try:
            entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
        except OSError as error:
            found.unreachable[_printable(folder)] = f"cannot list the folder: {error.strerror}"
            continue
        for entry in entries:
            path = Path(os.path.realpath(entry)) if entry.is_symlink() else folder / entry.name
            if path in visited or left_out(path):
                continue
            if _printable(path) != str(path):
                found.unreachable[_printable(path)] = "its name is not UTF-8; rename it"
            elif entry.is_dir():
                waiting.add(path)
            elif entry.is_file():
                files.add(path)
    found.files = sorted(files, key=str)
    return found


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def inspect_file(path: Path, encoding: str | None, *, must_land: bool) -> Source:
    """Return a file's record, from its first row and sidecars. `landed` means worth reading."""
    source = Source(str(path), collection_folder(path), "landed", encoding=encoding)
    try:
        source = replace(source, stamp=_stamp_of(source), size_bytes=path.stat().st_size)
        if _TEMPORARY.search(path.name) and not must_land:
            raise NotAProfileError("a temporary or backup file")
        with open_source(path, encoding) as (reader, file):
            source = replace(source, format=reader.name, kind=reader.kind)
            source = replace(source, stamp=_stamp_of(source))  # Now with the format's sidecars.
            return replace(source, **vars(reader.inspect(file)))
    except (SourceError, OSError) as error:
        return with_error(source, error, must_land=must_land)


def with_error(source: Source, error: Exception, *, must_land: bool) -> Source:
    """Return the record as failed, or as skipped if the file is no profile and need not land."""
    if isinstance(error, OSError):  # Without a stamp, the next run tries again.
        return replace(source, status="failed", error=f"cannot read it: {error}", stamp=None)
    skipped = isinstance(error, NotAProfileError) and not must_land
    return replace(source, status="skipped" if skipped else "failed", error=str(error))


def reader_of(source: Source) -> Reader:
    return READERS[source.format or ""]


def _file_and_sidecars(source: Source) -> list[Path]:
    path = Path(source.source)
    return [path, *(reader_of(source).sidecars(path) if source.format else [])]


def digests_of(source: Source) -> dict[str, Any]:
    """Return a source's `digest` and `sidecar_digest`. Compressing the file changes neither."""
    path, *sidecars = _file_and_sidecars(source)
    with InputFile(path) as file:
        digest = bytes_digest(file.chunks(1 << 20))
    return {"digest": digest, "sidecar_digest": files_digest(sidecars)}


def _stamp_of(source: Source) -> str:
    stats = map(os.stat, _file_and_sidecars(source))
    return " ".join(f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}" for stat in stats)


def current_stamp(source: Source) -> str | None:
    """Return the sizes and times of a file and its sidecars, which show a change without a read."""
    try:
        return _stamp_of(source)
    except OSError:
        return None


def changed_at(stamp: str) -> float:
    """Return when any of a stamp's files last changed, in seconds since the epoch."""
    return max(int(part.rpartition(":")[2]) for part in stamp.split()) / 1e9
