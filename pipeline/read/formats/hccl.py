"""HCCL's names for collectives, and what its profiler records of them beside a trace."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from rooflake.errors import SourceError

_COLLECTIVES = {
    "allreduce": "all_reduce",
    "allgather": "all_gather",
    "reducescatter": "reduce_scatter",
    "alltoall": "all_to_all",
    "broadcast": "broadcast",
    "batchsendrecv": "send_recv",
    "send": "send_recv",
    "receive": "send_recv",
    "recv": "send_recv",
}
_NAME = rf"^(?:hcom_?|hccl_?)({'|'.join(_COLLECTIVES)})"
_LINKS = ("HCCS", "PCIE", "RDMA", "SIO")  # The SDMA entry repeats these.

TRANSFERS = pl.Schema(
    {
        "op_name": pl.String,
        "start_us": pl.Float64,
        "ranks": pl.List(pl.Int64),
        "link_bytes": pl.Int64,
        "link_us": pl.Float64,
    }
)


def collective_of(name: pl.Expr) -> pl.Expr:
    """The collective that a name such as `hcom_allReduce__170_1_1` stands for, or NULL."""
    return name.str.to_lowercase().str.extract(_NAME).replace(_COLLECTIVES)


def group_hash(group_name: str) -> int:
    """The number that HCCL writes after the `@` of a collective's name."""
    high = low = 0
    for byte in group_name.encode():
        high, low = (29 * high + byte) % 2**32, (131 * low + byte) % 2**32
    return high << 32 | low


def read_json(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise SourceError(f"{path} is not whole JSON ({error}); mend or remove it") from error


def read_transfers(communication: Path | None, metadata: Path | None) -> pl.DataFrame:
    """One row per entry of `communication.json`, with the ranks of its group where known."""
    try:
        groups = {
            str(group_hash(name)): group["global_ranks"]
            for name, group in read_json(metadata).get("parallel_group_info", {}).items()
        }
        entries = [
            _transfer(key, entry, groups)
            for step in read_json(communication).values()
            for section in step.values()
            for key, entry in section.items()
            if not key.startswith("Total Op Info")
        ]
        return pl.DataFrame(entries, schema=TRANSFERS, orient="row")
    except (KeyError, TypeError, AttributeError, ValueError, pl.exceptions.PolarsError) as error:
        raise SourceError(
            f"{communication or metadata} is not laid out as the profiler writes it ({error!r})"
        ) from error


def _transfer(key: str, entry: dict[str, Any], groups: dict[str, list[int]]) -> tuple[Any, ...]:
    name, _, group = key.partition("@")
    bandwidth = entry.get("Communication Bandwidth Info", {})
    links = [bandwidth[link] for link in _LINKS if link in bandwidth]
    size = round(sum(link["Transit Size(MB)"] for link in links) * 1e6)
    times = entry["Communication Time Info"]
    # The links' own times overlap, so their sum serves only where the total was left at 0.
    ms = times.get("Transit Time(ms)") or sum(link["Transit Time(ms)"] for link in links)
    return name, times.get("Start Timestamp(us)"), groups.get(group), size or None, ms * 1e3 or None
