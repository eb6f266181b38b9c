"""What a path says: where a run's folder is, and its date, version and workload."""

import datetime
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from rooflake.read.delimited.reader import TABLE_EXTENSION
from rooflake.read.readers import READERS, profiler_output_root

_RANK_FOLDER = re.compile(r"[Rr]ank[_-]?\d+")
_DATE = re.compile(
    r"(?<!\d)(20\d\d)([-_./]?)([01]\d)\2([0-3]\d)(?:[-_T ]?\d\d(?:[-_:]?\d\d){1,2}\d{0,3})?(?!\d)"
)
_VERSION = re.compile(r"(?<![\d.])v?\d+(\.\d+)+[\w.]*|^v\d+$")
_PROFILE_NAMES = "|".join(reader.file_name_pattern for reader in READERS.values())
_PROFILER_FOLDERS = "|".join(reader.folder_name_pattern for reader in READERS.values())
_GENERIC_NAME = re.compile(
    rf"(?i)((night|nightly|day|run|build|capture|drop|reports?|{_PROFILE_NAMES})[-_ ]?\d*)?"
    rf"|\d+|{_PROFILER_FOLDERS}|{_RANK_FOLDER.pattern}"
)


def collection_folder(path: Path) -> str:
    """Return the nearest folder above `path` that is neither the profiler's own nor one rank's."""
    folder = profiler_output_root(path).parent
    return str(folder.parent if _RANK_FOLDER.fullmatch(folder.name) else folder)


def date_in(names: Iterable[str]) -> datetime.date | None:
    """Return the first date that any of these names holds."""
    for name in names:
        for match in _DATE.finditer(name):
            with suppress(ValueError):
                return datetime.date(int(match[1]), int(match[3]), int(match[4]))
    return None


def version_in(parts: Sequence[str]) -> str | None:
    """Return the nearer of the last two parts that is named like a version, such as `cann8.3`."""
    names = (_DATE.sub("", TABLE_EXTENSION.sub("", part)).strip("-_ ") for part in parts[:-3:-1])
    return next((name for name in names if _VERSION.search(name)), None)


def workload_in(parts: Sequence[str]) -> str | None:
    """Return the last part, less any date, that is no version and no generic name like `run3`."""
    for part in reversed(parts):
        name = _DATE.sub("", TABLE_EXTENSION.sub("", part))
        name = "" if _VERSION.search(name) else name.strip("-_./ ")
        if not _GENERIC_NAME.fullmatch(name):
            return name
    return None
