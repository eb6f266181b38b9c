"""How many of a launch's blocks an SM holds at once, and what follows for the whole GPU."""

import polars as pl

from rooflake.launch.scopes import WARP_SIZE

_REGISTER_FILES = 4
"""An SM's registers are split among its warp schedulers, and each warp uses one part."""
_REGISTER_GRAIN = 256


def _rounded_up(value: pl.Expr, grain: pl.Expr | int) -> pl.Expr:
    return (value + grain - 1) // grain * grain


def with_residency(launches: pl.DataFrame) -> pl.DataFrame:
    """Add resident blocks, occupancy, waves and SM fill. Each is NULL if one of its inputs is."""
    warps, ctas, sms = pl.col("warps_per_cta"), pl.col("ctas"), pl.col("sm_count")
    warp_registers = _rounded_up(pl.col("registers_per_thread") * WARP_SIZE, _REGISTER_GRAIN)
    file_warps = pl.col("sm_registers") // _REGISTER_FILES // warp_registers.clip(1)
    shared_grain = pl.when(pl.col("compute_capability") < 8).then(256).otherwise(128)
    shared = _rounded_up(pl.col("shared_bytes"), shared_grain)
    limits = {
        "blocks": pl.col("max_blocks"),
        "warps": pl.col("max_warps") // warps,
        "registers": _REGISTER_FILES * file_warps // warps,
        "shared_memory": pl.col("sm_shared_bytes") // shared.clip(1),
    }
    known = pl.all_horizontal(limit.is_not_null() for limit in limits.values())
    least = pl.min_horizontal(limits.values())
    resident = pl.col("resident_blocks")
    limiting = [pl.when(limit == resident).then(pl.lit(name)) for name, limit in limits.items()]
    return launches.with_columns(
        resident_blocks=pl.when(known, least > 0).then(least),
        too_large=known & (least == 0),
    ).with_columns(
        limited_by=pl.when(resident.is_not_null()).then(
            pl.concat_str(limiting, separator=", ", ignore_nulls=True)
        ),
        occupancy_pct=100 * resident * warps / pl.col("max_warps"),
        waves_per_sm=ctas / (sms * resident),
        cluster_waves=pl.col("clusters") / pl.col("max_active_clusters"),
        sm_fill=ctas / _rounded_up(ctas, sms),
    )
