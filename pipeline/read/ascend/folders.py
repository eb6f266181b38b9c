"""The folders that Ascend's profilers make, and how they name the files in them."""

import re
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

PROFILER_FOLDER = re.compile(
    r".*_ascend_(pt|ms)|ASCEND_PROFILER_OUTPUT|PROF_.*|mindstudio_profiler_output|device_\d+|summary"
)
_SLICE = re.compile(r"_slice_\d+(?:(_\d{8})\d{6})?")


@lru_cache(maxsize=4096)
def profiler_folders(path: Path) -> list[Path]:
    """Return the profiler's own folders above `path`, innermost first."""
    names = list(takewhile(PROFILER_FOLDER.fullmatch, path.parts[-2::-1]))
    # By itself, a name as common as `summary` or `device_0` is the user's.
    while names and names[-1].startswith(("summary", "device_")):
        names.pop()
    return list(path.parents[: len(names)])


def unsliced_path(path: Path) -> Path:
    """Return one path for all the files into which msprof cut a long table on one day."""
    return path.with_name(_SLICE.sub(r"\1", path.name))


def name_has_export_time(path: Path) -> bool:
    """Return whether the name ends in the time at which msprof exported the file."""
    return re.search(r"_\d{14}\.", path.name) is not None
