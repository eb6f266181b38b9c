"""Turn device profiles into the tables that the roofline joins."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from rooflake.devices.catalog import is_builtin
from rooflake.devices.collectives import Placement, collective_costs
from rooflake.devices.profile import DeviceProfile
from rooflake.schema.devices import COLLECTIVE_COSTS, DEVICES, PEAKS

Group = list[Any]
"""A collective, its group's size, its `placement` text, and its `group_placement` fields."""


def device_rows(profiles: Iterable[DeviceProfile]) -> pl.DataFrame:
    return pl.DataFrame(list(map(_device_row, profiles)), DEVICES.schema)


def _device_row(device: DeviceProfile) -> dict[str, object]:
    peaks = device.matrix_flops_per_s
    return {
        "device": device.name,
        "vendor": device.vendor,
        "architecture": device.architecture,
        "description": device.description or None,
        "profile_version": device.version,
        "builtin": is_builtin(device),
        "peak_16bit_flops_per_s": peaks.get("float16", peaks.get("bfloat16")),
        "memory_bytes": device.memory_bytes,
        "memory_bandwidth_bytes_per_s": device.memory_bandwidth_bytes_per_s,
        "l2_bytes": device.l2_bytes,
        "compute_efficiency": device.compute_efficiency,
        "memory_efficiency": device.memory_efficiency,
        "matrix_static_us": device.static_cost.matrix_us,
        "vector_static_us": device.static_cost.vector_us,
        "communication_static_us": device.static_cost.communication_us,
        "max_ranks": device.max_ranks,
        "interconnect": device.interconnect and device.interconnect.describe(device.architecture),
        "sm_count": device.sm and device.sm.count,
        "sources": "\n".join(f"{topic}: {text}" for topic, text in device.sources.items()) or None,
    }


def peak_rows(profiles: Iterable[DeviceProfile]) -> pl.DataFrame:
    rows = [
        (device.name, unit, dtype, peak)
        for device in profiles
        for unit in ("matrix", "vector")
        for dtype, peak in getattr(device, f"{unit}_flops_per_s").items()
    ]
    return pl.DataFrame(rows, PEAKS.schema, orient="row")


def groups_in(ops: pl.DataFrame) -> list[Group]:
    """Return the distinct groups among `ops` that need a collective's cost."""
    key = ["collective", "group_size", "placement"]
    groups = ops.lazy().drop_nulls(key[:2]).select(*key, "group_placement").unique(key).sort(key)
    return list(map(list, groups.collect().rows()))


def collective_cost_rows(
    profiles: Iterable[DeviceProfile], groups: Iterable[Group]
) -> pl.DataFrame:
    """Return a row for each algorithm by which each device can run each group's collective."""
    placements = {
        (collective, size, text): Placement(
            **{name: value for name, value in (fields or {}).items() if value is not None}
        )
        for collective, size, text, fields in groups
    }
    rows = [
        (device.name, collective, size, text, *cost)
        for device in profiles
        for (collective, size, text), placement in placements.items()
        for cost in collective_costs(device, collective, size, placement)
    ]
    return pl.DataFrame(rows, COLLECTIVE_COSTS.schema, orient="row")
