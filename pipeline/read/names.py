"""How profilers name their tables, and the folders that they make around them."""

import re
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

TABLE_EXTENSION = re.compile(r"(?i)\.(csv|tsv|txt|parquet)(\.gz)?$")
_SLICE = re.compile(r"_slice_\d+(?:(_\d{8})\d{6})?|\.gz$")
OWN_FOLDER = re.compile(
    r".*_ascend_(pt|ms)|ASCEND_PROFILER_OUTPUT|PROF_.*|mindstudio_profiler_output|device_\d+|summary"
)


@lru_cache(maxsize=4096)
def profiler_folders(path: Path) -> list[Path]:
    """Those that hold this file, innermost first."""
    names = list(takewhile(OWN_FOLDER.fullmatch, path.parts[-2::-1]))
    # By itself, a name as common as `summary` or `device_0` is the user's.
    while names and names[-1].startswith(("summary", "device_")):
        names.pop()
    return list(path.parents[: len(names)])


def process_root(path: Path) -> Path:
    """All that one profiled process wrote: the outermost such folder, or else the file itself."""
    return [path, *profiler_folders(path)][-1]


def without_slice(path: Path) -> Path:
    """The same for each of the files into which msprof cut one long table on one day."""
    return path.with_name(_SLICE.sub(r"\1", path.name))


def has_profilers_stamp(path: Path) -> bool:
    """Whether the name ends in the time at which msprof exported it."""
    return re.search(r"_\d{14}\.", path.name) is not None
