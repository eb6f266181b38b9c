"""Derive the stored launch tables from the GPU launches among descriptions."""

from typing import Any

import polars as pl

from rooflake.devices import DeviceProfile, Multiprocessors
from rooflake.launch.geometry import cluster_threads, count_threads
from rooflake.launch.residency import with_residency
from rooflake.launch.roles import warp_roles
from rooflake.schema.derived import LAUNCHES, WARP_ROLES
from rooflake.schema.table import Table

_SM_LIMITS = {
    "sm_count": "count",
    "max_warps": "max_warps",
    "max_blocks": "max_blocks",
    "sm_registers": "registers",
    "sm_shared_bytes": "shared_bytes",
    "driver_shared_bytes": "reserved_shared_bytes_per_block",
}
"""Each limit's name in a description's `gpu_launch`, and in a profile's `sm`."""
_PRINTED_STEP = 0.01


def launch_tables(
    descriptions: pl.DataFrame, device: DeviceProfile, roles: list[dict[str, Any]]
) -> dict[Table, pl.DataFrame]:
    """Return each launch's geometry, residency and warp roles. Other descriptions have none."""
    launch = pl.col("gpu_launch").struct
    launches = descriptions.filter(launch.field("launch").is_not_null())
    if launches.is_empty():
        return {}
    launches = launches.select("source_id", "description_id", "op_type", launch.unnest())
    launches = with_residency(_with_sm_limits(_with_geometry(launches), device.sm))
    launches = launches.with_columns(detail=_detail(pl.lit(device.name)))
    return {LAUNCHES: LAUNCHES.pick(launches), WARP_ROLES: warp_roles(launches, roles)}


def _with_geometry(launches: pl.DataFrame) -> pl.DataFrame:
    block = pl.col("block")
    cluster = pl.when(block.is_not_null()).then(pl.col("cluster").fill_null(1))
    sizes = launches["block"].drop_nulls().unique()
    blocks = pl.DataFrame(
        [count_threads(cluster_threads(size))._asdict() for size in sizes],
        dict.fromkeys(["threads_per_cta", "warps_per_cta", "warpgroups_per_cta"], pl.Int64),
    )
    return launches.with_columns(
        ctas="grid",
        threads_per_cta=block,
        ctas_per_cluster=cluster,
        clusters=pl.col("grid") // cluster,
    ).join(blocks, "threads_per_cta", "left", maintain_order="left")


def _with_sm_limits(launches: pl.DataFrame, sm: Multiprocessors | None) -> pl.DataFrame:
    """Fill in what the file does not state, from a profile of the same compute capability."""
    capability = pl.col("compute_capability")
    profiled = pl.lit(float(sm.compute_capability) if sm else None, pl.Float64)
    applies = pl.when(capability.is_null() | (capability == profiled))
    limits = {
        name: pl.col(name).fill_null(applies.then(int(getattr(sm, figure)) if sm else None))
        for name, figure in _SM_LIMITS.items()
    }
    shared = [pl.col(f"{kind}_shared_bytes") for kind in ("static", "dynamic", "driver")]
    return launches.with_columns(
        capability.fill_null(profiled), profile_capability=profiled, **limits
    ).with_columns(shared_bytes=pl.sum_horizontal(shared, ignore_nulls=False))


def _detail(device: pl.Expr) -> pl.Expr:
    """Return why a launch's figures are NULL, or in doubt."""

    def lacks(*names: str) -> pl.Expr:
        return pl.any_horizontal(pl.col(names).is_null())

    def differs(ours: str, printed: str) -> pl.Expr:
        return (pl.col(ours) - pl.col(printed)).abs() > _PRINTED_STEP

    other_device = "; is {} the right device?"
    return (
        pl.when(pl.col("launch") == "incomplete")
        .then(pl.lit("the profiler did not finish this launch"))
        .when(
            lacks("ctas", "threads_per_cta", "registers_per_thread")
            | lacks("static_shared_bytes", "dynamic_shared_bytes")
        )
        .then(pl.lit("launch parameters are missing; collect the LaunchStats section"))
        .when(lacks(*_SM_LIMITS), lacks("profile_capability"))
        .then(pl.format("the profile of {} has no [sm] table", device))
        .when(lacks(*_SM_LIMITS))
        .then(
            pl.format(
                "the file's compute capability is {} and {} has {}; name a device that matches",
                "compute_capability",
                device,
                "profile_capability",
            )
        )
        .when("too_large")
        .then(pl.format("a block does not fit on an SM" + other_device, device))
        # The profiler's own figures are only a check, which catches a wrongly named device.
        .when(differs("occupancy_pct", "printed_occupancy"))
        .then(
            pl.format(
                "the profiler printed {}% occupancy" + other_device, "printed_occupancy", device
            )
        )
        .when(differs("waves_per_sm", "printed_waves"))
        .then(pl.format("the profiler printed {} waves" + other_device, "printed_waves", device))
    )
