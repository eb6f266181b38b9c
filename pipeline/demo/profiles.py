"""Synthetic profiles, laid out as each vendor's tools write them."""

import csv
import datetime
import io
import json
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from rooflake.demo.workload import Op
from rooflake.read.ascend.columns import TENSOR_FIELDS
from rooflake.read.ascend.sidecars import group_hash

Times = Mapping[Op, float]

_NOISE = 0.008
_RANKS = (0, 1)
_GROUP = "group_name_0"


def ascend_trace(
    step: Sequence[Op], times: Times, day: datetime.date, random: Random
) -> dict[str, str]:
    """Return the files of a trace of one step on two ranks, by path."""
    first_us = datetime.datetime.combine(day, datetime.time(2), datetime.UTC).timestamp() * 1e6
    clocks = dict.fromkeys(_RANKS, 0.0)
    rows: dict[int, list[dict[str, Any]]] = {rank: [] for rank in _RANKS}
    transfers: dict[int, dict[str, Any]] = {rank: {} for rank in _RANKS}
    for op in step:
        name = f"aclnn{op.op_type}"
        ends = {rank: clocks[rank] + _noisy(times[op], random) for rank in _RANKS}
        if op.collective:
            name = f"{op.op_type}_{group_hash(_GROUP) % 1000}_{len(transfers[0])}_1"
            link_us = _noisy(times[op], random)
            # A collective ends on both ranks at once, so the earlier one waits.
            ends = dict.fromkeys(_RANKS, max(clocks.values()) + link_us)
            for rank in _RANKS:
                entry = _transfer(op, first_us + clocks[rank], link_us)
                transfers[rank][f"{name}@{group_hash(_GROUP)}"] = entry
        for rank in _RANKS:
            rows[rank].append(_kernel(op, name, first_us + clocks[rank], ends[rank] - clocks[rank]))
            clocks[rank] = ends[rank] + random.uniform(1, 12)
    groups = {"parallel_group_info": {_GROUP: {"group_name": "tp", "global_ranks": _RANKS}}}
    files = {}
    for rank in _RANKS:
        folder, output = f"rank{rank}_ascend_pt", f"rank{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT"
        files[f"{folder}/profiler_info_{rank}.json"] = json.dumps({"rank_id": rank})
        files[f"{folder}/profiler_metadata.json"] = json.dumps(groups)
        files[f"{output}/kernel_details.csv"] = _csv(rows[rank])
        steps = {"step1": {"collective": transfers[rank]}}
        files[f"{output}/communication.json"] = json.dumps(steps)
    return files


def ascend_table(grid: Sequence[Op], times: Times, random: Random) -> dict[str, str]:
    """Return an msmodeling table in which every seventh shape is yet to be measured."""
    rows = [
        _tensors(op) | {"Average Duration(us)": f"{_noisy(times[op], random):.3f}" * (nth % 7 != 6)}
        for nth, op in enumerate(grid)
    ]
    return {"MatMulV3.csv": _csv(rows)}


def nvidia_table(grid: Sequence[Op], times: Times, random: Random) -> dict[str, str]:
    """Return an aiconfigurator GEMM table, whose latency is in milliseconds."""
    rows = [
        {"op_name": "gemm", "kernel_source": "synthetic", "gemm_dtype": "bfloat16"}
        | dict(zip("mnk", (*op.outputs[0], op.inputs[0][1]), strict=True))
        | {"latency": f"{_noisy(times[op], random) / 1000:.6f}"}
        for op in grid
    ]
    stack = {"framework": "synthetic", "version": "1.0", "device": "NVIDIA H100"}
    return {"gemm_perf.txt": _csv([stack | row for row in rows])}


def _noisy(us: float, random: Random) -> float:
    return us * random.lognormvariate(0, _NOISE)


def _kernel(op: Op, name: str, start_us: float, duration_us: float) -> dict[str, Any]:
    on_cube = op.op_type.startswith(("MatMul", "FlashAttention"))
    core = "COMMUNICATION" if op.collective else "AI_CORE" if on_cube else "AI_VECTOR_CORE"
    return {
        "Step Id": 1,
        "Stream ID": "N/A" if op.collective else 2,
        "Name": name,
        "Type": op.op_type,
        "OP State": "N/A" if op.collective else "dynamic",
        "Accelerator Core": core,
        "Start Time(us)": f"{start_us:.3f}\t",
        "Duration(us)": f"{duration_us:.3f}",
        **_tensors(op),
        "aicore_time(us)": "N/A" if op.collective else f"{0.97 * duration_us * on_cube:.3f}",
        "aiv_time(us)": "N/A" if op.collective else f"{0.94 * duration_us * (not on_cube):.3f}",
    }


def _tensors(op: Op) -> dict[str, str]:
    cells = {}
    for name, text in op.tensors().items():
        quoted = f'"{text}"' if text and "shapes" in name else text
        cells[TENSOR_FIELDS[name].titles[0]] = quoted or "N/A"
    return cells


def _transfer(op: Op, start_us: float, link_us: float) -> dict[str, Any]:
    # Between two ranks the link carries a rank's whole input, or for reduce_scatter half of it.
    megabytes = (op.message_bytes or 0) / (2e6 if op.collective == "reduce_scatter" else 1e6)
    link = {"Transit Size(MB)": megabytes, "Transit Time(ms)": round(link_us / 1000, 6)}
    return {
        "Communication Time Info": {"Start Timestamp(us)": start_us},
        "Communication Bandwidth Info": {"HCCS": link},
    }


def _csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
