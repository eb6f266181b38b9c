"""Walk folders for files, and tell whether one has changed."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from rooflake.errors import UsageError


@dataclass
class Found:
    roots: set[str]
    files: list[Path] = field(default_factory=list)
    unreachable: dict[str, str] = field(default_factory=dict)
    """What could not be looked at, and why."""


def resolved_roots(paths: Iterable[str]) -> list[Path]:
    roots = [Path(it).resolve() for it in paths]
    for root in roots:
        if not root.exists():
            raise UsageError(f"{root} does not exist")
    return roots


def find_files(paths: Iterable[str], left_out: Callable[[Path], bool]) -> Found:
    """Every file under `paths`, once, by its resolved path. Hidden files are left out too."""
    roots = resolved_roots(paths)
    found = Found(set(map(str, roots)))
    files = {root for root in roots if root.is_file()}
    waiting = {root for root in roots if root.is_dir()}
    visited = set()
    while waiting:
        if (folder := waiting.pop()) in visited:
            continue
        visited.add(folder)
        try:
            entries = [it for it in os.scandir(folder) if not it.name.startswith(".")]
        except OSError as error:
            found.unreachable[_printable(folder)] = f"cannot list the folder: {error.strerror}"
            continue
        for entry in entries:
            path = Path(os.path.realpath(entry)) if entry.is_symlink() else folder / entry.name
            if left_out(path):
                continue
            if _printable(path) != str(path):
                found.unreachable[_printable(path)] = "its name is not UTF-8; rename it"
            elif entry.is_dir():
                waiting.add(path)
            elif entry.is_file():
                files.add(path)
    found.files = sorted(files, key=str)
    return found


def stamp_of(files: Iterable[Path]) -> str:
    """Differs whenever any of the files may have changed, without reading them."""
    stats = map(os.stat, files)
    return " ".join(f"{it.st_size}:{it.st_mtime_ns}:{it.st_ctime_ns}" for it in stats)


def changed_at(stamp: str) -> float:
    """When any of a stamp's files last changed, in seconds since the epoch."""
    return max(int(part.rpartition(":")[2]) for part in stamp.split()) / 1e9


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
