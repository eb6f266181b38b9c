"""From the launch parameters in descriptions to the stored launch tables."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from rooflake.launch.geometry import cluster_threads, count_threads
from rooflake.launch.residency import with_residency
from rooflake.launch.roles import warp_roles
from rooflake.pairs import value_in
from rooflake.schema.launches import LAUNCHES, WARP_ROLES
from rooflake.schema.table import Table

if TYPE_CHECKING:
    from rooflake.devices import DeviceProfile

_SM_LIMITS = {
    "sm_count": "count",
    "max_warps": "max_warps",
    "max_blocks": "max_blocks",
    "sm_registers": "registers",
    "sm_shared_bytes": "shared_bytes",
    "driver_shared_bytes": "reserved_shared_bytes_per_block",
}
"""Each limit's name in a description's context, and in a profile's `sm`."""
_PRINTED_STEP = 0.01


def launch_tables(
    descriptions: pl.DataFrame, profiles: Mapping[str, "DeviceProfile"], roles: list[dict[str, Any]]
) -> dict[Table, pl.DataFrame]:
    """The tables for the descriptions whose context says that they are GPU launches."""
    is_launch = descriptions["context"].str.contains(r"(^|\|)launch=")
    if not is_launch.any():
        return {}
    launches = _with_geometry(_parameters(descriptions.filter(is_launch)))
    launches = with_residency(_with_sm_limits(launches, profiles)).with_columns(detail=_detail())
    return {LAUNCHES: LAUNCHES.conform(launches), WARP_ROLES: warp_roles(launches, roles)}


def _parameters(descriptions: pl.DataFrame) -> pl.DataFrame:
    attributes, context = pl.col("attributes"), pl.col("context")
    counts = ["registers_per_thread", "static_shared_bytes", "dynamic_shared_bytes", *_SM_LIMITS]
    types = {
        **dict.fromkeys(["launch", "grid_dims", "block_dims"], pl.String()),
        **dict.fromkeys([*counts, "max_active_clusters", "fp32_flops"], pl.Int64()),
        **dict.fromkeys(["compute_capability", "printed_occupancy", "printed_waves"], pl.Float64()),
    }
    block = value_in(attributes, "block").cast(pl.Int64)
    return descriptions.select(
        "source_id",
        "description_id",
        "device",
        "op_type",
        *(value_in(context, name).cast(dtype).alias(name) for name, dtype in types.items()),
        ctas=value_in(attributes, "grid").cast(pl.Int64),
        threads_per_cta=block,
        ctas_per_cluster=pl.when(block.is_not_null()).then(
            value_in(attributes, "cluster").cast(pl.Int64).fill_null(1)
        ),
    )


def _with_geometry(launches: pl.DataFrame) -> pl.DataFrame:
    sizes = launches["threads_per_cta"].drop_nulls().unique()
    blocks = pl.DataFrame(
        [count_threads(cluster_threads(size))._asdict() for size in sizes],
        dict.fromkeys(["threads_per_cta", "warps_per_cta", "warpgroups_per_cta"], pl.Int64),
    )
    return launches.join(blocks, "threads_per_cta", "left", maintain_order="left").with_columns(
        clusters=pl.col("ctas") // pl.col("ctas_per_cluster")
    )


def _with_sm_limits(
    launches: pl.DataFrame, profiles: Mapping[str, "DeviceProfile"]
) -> pl.DataFrame:
    """Fill in what the file does not state, from a profile of the same compute capability."""
    sms = {name: sm for name in launches["device"].unique() if (sm := profiles[name].sm)}

    def of_profile(figure: str) -> pl.Expr:
        values = {name: float(getattr(sm, figure)) for name, sm in sms.items()}
        return pl.col("device").replace_strict(values, default=None, return_dtype=pl.Float64)

    capability, profiled = pl.col("compute_capability"), pl.col("profile_capability")
    applies = capability.is_null() | (capability == profiled)
    return (
        launches.with_columns(profile_capability=of_profile("compute_capability"))
        .with_columns(
            *(
                pl.col(name).fill_null(pl.when(applies).then(of_profile(figure)).cast(pl.Int64))
                for name, figure in _SM_LIMITS.items()
            ),
            capability.fill_null(profiled),
        )
        .with_columns(
            shared_bytes=pl.col("static_shared_bytes")
            + pl.col("dynamic_shared_bytes")
            + pl.col("driver_shared_bytes")
        )
    )


def _detail() -> pl.Expr:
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
        .then(pl.format("the profile of {} has no [sm] table", "device"))
        .when(lacks(*_SM_LIMITS))
        .then(
            pl.format(
                "the file's compute capability is {} and {} has {}; name a device that matches",
                "compute_capability",
                "device",
                "profile_capability",
            )
        )
        .when("too_large")
        .then(pl.format("a block does not fit on an SM" + other_device, "device"))
        # The profiler's own figures are only a check, which catches a wrongly named device.
        .when(differs("occupancy_pct", "printed_occupancy"))
        .then(
            pl.format(
                "the profiler printed {}% occupancy" + other_device, "printed_occupancy", "device"
            )
        )
        .when(differs("waves_per_sm", "printed_waves"))
        .then(pl.format("the profiler printed {} waves" + other_device, "printed_waves", "device"))
    )
