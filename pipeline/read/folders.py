"""The folders that a profiler makes around its own tables."""

import re
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

_OWN = re.compile(
    r".*_ascend_(pt|ms)|ASCEND_PROFILER_OUTPUT|PROF_.*|mindstudio_profiler_output|device_\d+|summary"
)


@lru_cache(maxsize=4096)
def profiler_folders(path: Path) -> list[Path]:
    """Those that hold this file, innermost first."""
    names = list(takewhile(_OWN.fullmatch, path.parts[-2::-1]))
    # By itself, a name as common as `summary` or `device_0` is the user's.
    while names and names[-1].startswith(("summary", "device_")):
        names.pop()
    return list(path.parents[: len(names)])


def process_root(path: Path) -> Path:
    """All that one profiled process wrote: the outermost such folder, or else the file itself."""
    return [path, *profiler_folders(path)][-1]
