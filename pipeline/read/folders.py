"""The folders that a profiler makes around its own tables."""

import re
from itertools import takewhile
from pathlib import Path

_OWN = re.compile(
    r".*_ascend_(pt|ms)|ASCEND_PROFILER_OUTPUT|PROF_.*|mindstudio_profiler_output|device_\d+|summary"
)


def profiler_folders(path: Path) -> list[Path]:
    """Those that hold this file, innermost first."""
    folders = list(takewhile(lambda it: _OWN.fullmatch(it.name), path.parents))
    # By itself, a name as common as `summary` or `device_0` is the user's.
    return folders if folders and not folders[-1].name.startswith(("summary", "device_")) else []


def process_root(path: Path) -> Path:
    """All that one profiled process wrote: the outermost such folder, or else the file itself."""
    return [path, *profiler_folders(path)][-1]
