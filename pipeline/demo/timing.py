"""Synthetic times: the lake's own roofline for each op, times the op's slowness."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from rooflake.demo.workload import Op
from rooflake.devices import DeviceProfile
from rooflake.read.ascend.op_table import ASCEND
from rooflake.schema.recorded import DESCRIPTIONS
from rooflake.stages import model_ops

_TWO_RANKS = {"group_size": 2, "placement": "ranks=0,1", "group_placement": {"ranks": [0, 1]}}


def usual_times(ops: Sequence[Op], device: DeviceProfile) -> dict[Op, float]:
    """Return each op's time on this device, in microseconds."""
    descriptions = pl.DataFrame(list(map(_description, ops)), DESCRIPTIONS.schema)
    times = model_ops(descriptions, ASCEND, device, budget_bytes=0)["roofline_us"]
    return {op: time_us * op.slowness for op, time_us in zip(ops, times, strict=True)}


def _description(op: Op) -> dict[str, Any]:
    if op.collective is None:
        return op.tensors() | {"op": op.op_type}
    names = dict.fromkeys(("op", "collective"), op.collective)
    return op.tensors() | names | _TWO_RANKS | {"message_bytes": op.message_bytes}
