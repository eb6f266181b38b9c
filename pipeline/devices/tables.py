"""Profiles as the tables that pricing joins."""

from collections.abc import Iterable

import polars as pl

from rooflake.devices.catalog import is_builtin
from rooflake.devices.collectives import Placement, collective_costs
from rooflake.devices.profile import DeviceProfile
from rooflake.schema.devices import COLLECTIVE_COSTS, DEVICES, PEAKS


def device_rows(profiles: Iterable[DeviceProfile]) -> pl.DataFrame:
    return pl.DataFrame([_device_row(it) for it in profiles], DEVICES.schema)


def _device_row(it: DeviceProfile) -> dict[str, object]:
    peaks = it.matrix_flops_per_s
    return {
        "device": it.name,
        "vendor": it.vendor,
        "architecture": it.architecture,
        "description": it.description or None,
        "profile_version": it.version,
        "builtin": is_builtin(it),
        "peak_16bit_flops_per_s": peaks.get("float16", peaks.get("bfloat16")),
        "memory_bytes": it.memory_bytes,
        "memory_bandwidth_bytes_per_s": it.memory_bandwidth_bytes_per_s,
        "l2_bytes": it.l2_bytes,
        "compute_efficiency": it.compute_efficiency,
        "memory_efficiency": it.memory_efficiency,
        "matrix_static_us": it.static_cost.matrix_us,
        "vector_static_us": it.static_cost.vector_us,
        "communication_static_us": it.static_cost.communication_us,
        "max_ranks": it.max_ranks,
        "interconnect": it.interconnect and it.interconnect.describe(it.architecture),
        "sm_count": it.sm and it.sm.count,
        "sources": "\n".join(f"{topic}: {text}" for topic, text in it.sources.items()) or None,
    }


def peak_rows(profiles: Iterable[DeviceProfile]) -> pl.DataFrame:
    rows = [
        (it.name, unit, dtype, peak)
        for it in profiles
        for unit, peaks in (("matrix", it.matrix_flops_per_s), ("vector", it.vector_flops_per_s))
        for dtype, peak in peaks.items()
    ]
    return pl.DataFrame(rows, PEAKS.schema, orient="row")


def collective_cost_rows(
    profiles: Iterable[DeviceProfile], groups: Iterable[tuple[str, int | None, str | None]]
) -> pl.DataFrame:
    """A row for each algorithm by which a device can run a (collective, group size, placement)."""
    placed = [
        (collective, size, text, Placement.parse(text))
        for collective, size, text in dict.fromkeys(groups)
        if size is not None
    ]
    rows = [
        (device.name, collective, size, text, *cost)
        for device in profiles
        for collective, size, text, placement in placed
        for cost in collective_costs(device, collective, size, placement)
    ]
    return pl.DataFrame(rows, COLLECTIVE_COSTS.schema, orient="row")
