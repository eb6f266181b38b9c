"""The JSON files beside an Ascend trace: its rank, software versions and collectives' sizes."""

import json
import os
import re
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl
from polars.exceptions import PolarsError

from rooflake.errors import SourceError
from rooflake.read.ascend.folders import profiler_folders

_NAMES = re.compile(r"(communication|profiler_metadata|profiler_info)(_\d+)?\.json")
_LINKS = ("HCCS", "PCIE", "RDMA", "SIO")  # The SDMA entry repeats these.

_TRANSFERS = {
    "op_name": pl.String(),
    "start_us": pl.Float64(),
    "ranks": pl.List(pl.Int64),
    "link_bytes": pl.Int64(),
    "link_us": pl.Float64(),
}


@dataclass(frozen=True)
class Sidecars:
    trace: Path
    by_name: dict[str, Path]

    @classmethod
    def of(cls, trace: Path) -> Sidecars:
        """Find them beside the trace, or above it in the profiler's own folders."""
        by_name: dict[str, Path] = {}
        for folder in reversed(profiler_folders(trace) or [trace.parent]):
            by_name |= _sidecars_in(folder, folder.stat().st_mtime_ns)
        return cls(trace, by_name)

    @property
    def files(self) -> list[Path]:
        return sorted(self.by_name.values())

    def rank(self) -> int | None:
        """Return the rank in the profiler's record, or in a name like `rank3` or `device_3`."""
        if match := re.fullmatch(r"\d{1,9}", str(self._read("profiler_info").get("rank_id"))):
            return int(match[0])
        folders = profiler_folders(self.trace)
        root = folders[-1] if folders else self.trace
        for pattern, name in (
            (r"(?<![a-z])rank[_-]?(\d{1,6})(?!\d)", f"{self.trace.name}/{root.name}"),
            (r"^rank[_-]?(\d{1,6})$", root.parent.name),
            (r"device_(\d{1,6})\b", "/".join(folder.name for folder in folders)),
        ):
            if match := re.search(pattern, name, re.IGNORECASE):
                return int(match[1])
        return None

    def version(self) -> str | None:
        info = self._read("profiler_info")
        stated = [package for package in ("torch_npu", "cann") if f"{package}_version" in info]
        return "_".join(f"{package}{info[f'{package}_version']}" for package in stated) or None

    def transfers(self) -> pl.DataFrame:
        """Return a row for each entry of `communication.json`, with its group's ranks if known."""
        try:
            declared = self._read("profiler_metadata").get("parallel_group_info", {}).items()
            groups = {str(group_hash(name)): group["global_ranks"] for name, group in declared}
            entries = [
                _transfer(key, entry, groups)
                for step in self._read("communication").values()
                for section in step.values()
                for key, entry in section.items()
                if not key.startswith("Total Op Info")
            ]
            return pl.DataFrame(entries, schema=_TRANSFERS, orient="row")
        except (KeyError, TypeError, AttributeError, ValueError, PolarsError) as error:
            raise SourceError(
                "its communication.json or profiler_metadata.json is not laid out as the profiler "
                f"writes it ({error!r}); mend or remove that file"
            ) from error

    def _read(self, name: str) -> dict[str, Any]:
        if name not in self.by_name:
            return {}
        try:
            return dict(json.loads(self.by_name[name].read_bytes()))
        except (ValueError, TypeError) as error:
            raise SourceError(
                f"{self.by_name[name]} is not whole JSON ({error}); mend or remove it"
            ) from error


def _sidecars_in(folder: Path, changed_ns: int) -> dict[str, Path]:
    # A listing may be reused only once the folder's clock has moved on from its last change.
    is_quiet = time.time_ns() - changed_ns > 2 * 10**9
    return (_listing if is_quiet else _listing.__wrapped__)(folder, changed_ns)


@lru_cache(maxsize=64)
def _listing(folder: Path, changed_ns: int) -> dict[str, Path]:
    """Return a folder's sidecars by kind, less any kind of which it holds several ranks' files."""
    names = (name for name in os.listdir(folder) if name.endswith(".json"))  # noqa: PTH208
    found = [match for name in names if (match := _NAMES.fullmatch(name))]
    kinds = [match[1] for match in found]
    return {match[1]: folder / match[0] for match in found if kinds.count(match[1]) == 1}


def group_hash(group_name: str) -> int:
    """Return the number that HCCL writes after the `@` of a collective's name."""
    high = low = 0
    for byte in group_name.encode():
        high, low = (29 * high + byte) % 2**32, (131 * low + byte) % 2**32
    return high << 32 | low


def _transfer(key: str, entry: dict[str, Any], groups: dict[str, list[int]]) -> tuple[Any, ...]:
    name, _, group = key.partition("@")
    bandwidth = entry.get("Communication Bandwidth Info", {})
    links = [bandwidth[link] for link in _LINKS if link in bandwidth]
    size = round(sum(link["Transit Size(MB)"] for link in links) * 1e6)
    times = entry["Communication Time Info"]
    # The links' own times overlap, so their sum serves only where the total was left at 0.
    ms = times.get("Transit Time(ms)") or sum(link["Transit Time(ms)"] for link in links)
    return name, times.get("Start Timestamp(us)"), groups.get(group), size or None, ms * 1e3 or None
