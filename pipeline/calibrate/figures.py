"""Fit a device's efficiencies and static costs, so that its roofline matches the measurements."""

import re
from functools import lru_cache, partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import tomli_w
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

from rooflake import sql
from rooflake.calibrate.space import Floats
from rooflake.devices import DeviceProfile, StaticCost
from rooflake.devices.tables import collective_cost_rows, device_rows, groups_in, peak_rows

# The fitted vector: two efficiencies, the static costs, then one efficiency for each tier.
_STATIC = ("matrix_us", "vector_us", "communication_us")
_FIRST_TIER = 2 + len(_STATIC)
_MOST_OPS = 20_000
_FEWEST_OPS = 5
"""A figure is fitted only if it decides the time of this many ops."""
_LEAST_EFFICIENCY = 0.01

SCHEMA: dict[str, pl.DataType] = {
    "compute_efficiency": pl.Float64(),
    "memory_efficiency": pl.Float64(),
    **{name.replace("_us", "_static_us"): pl.Float64() for name in _STATIC},
    "link_efficiencies": pl.List(pl.Float64),
    "fitted_roofline_median_pct": pl.Float64(),
}


def fit_device_parameters(
    ops: pl.DataFrame, device: DeviceProfile
) -> tuple[dict[str, object], DeviceProfile]:
    """Return a row of `SCHEMA`, and `device` with those figures.

    A figure that the measurements say nothing about is NULL, and the profile keeps its own.
    """
    # Work that is only a lower bound would make the device look slower than it is.
    ops = ops.filter(pl.col("duration_us").is_not_null(), pl.col("basis") != "lower_bound")
    if ops.height < _FEWEST_OPS:
        return {}, device
    ops = ops.gather_every(ops.height // _MOST_OPS + 1)
    tiers = device.interconnect.tiers if device.interconnect else ()
    start = np.array(
        [device.compute_efficiency, device.memory_efficiency]
        + [getattr(device.static_cost, name) for name in _STATIC]
        + [tier.efficiency for tier in tiers]
    )
    is_time = np.isin(np.arange(len(start)), range(2, _FIRST_TIER))
    lowest, highest = np.where(is_time, 0, _LEAST_EFFICIENCY), np.where(is_time, np.inf, 1)
    # One thread each for DuckDB and BLAS: more would only spin while the trees use the cores.
    with sql.connect() as connection, threadpool_limits(1, user_api="blas"):
        connection.execute(sql.definitions("macros")["price"])
        connection.execute("SET threads = 1")
        connection.from_arrow(ops.with_row_index("position").to_arrow()).to_table("work")
        errors = partial(_log_errors, connection, ops, device)

        @lru_cache(maxsize=1)
        def linearised(*figures: float) -> tuple[Floats, Floats]:
            """Return the errors and their Jacobian, from one query."""
            steps = 1.5e-8 * np.maximum(figures, 1)
            here, *stepped = errors(np.vstack([figures, figures + np.diag(steps)]))
            return here, (stepped - here).T / steps

        best = least_squares(
            lambda figures: linearised(*figures)[0],
            start.clip(lowest + 1e-3, highest - 1e-3),
            jac=lambda figures: linearised(*figures)[1],
            bounds=(lowest, highest),
            loss="soft_l1",
            f_scale=0.05,
            x_scale=np.where(is_time, 10, 1),
            ftol=1e-5,
        ).x
        # An efficiency decides an op's time if its term is a good part of it, and a static cost if
        # the op is short enough for a microsecond to show.
        nudges = np.diag(np.where(is_time, 1, -0.05 * best))
        here, *nudged = errors(np.vstack([best, best + nudges]))
        decided = (np.abs(nudged - here) > 0.01).sum(axis=1) >= _FEWEST_OPS
        fitted = np.where(decided, best.round(3), start)
        error_pct = 100 * float(np.median(np.abs(np.expm1(errors(fitted[None])))))
    shown = [float(value) if known else None for value, known in zip(fitted, decided, strict=True)]
    row = [*shown[:_FIRST_TIER], shown[_FIRST_TIER:], error_pct]
    return dict(zip(SCHEMA, row, strict=True)), _with_figures(device, fitted)


def _log_errors(
    connection: duckdb.DuckDBPyConnection, ops: pl.DataFrame, device: DeviceProfile, points: Floats
) -> Floats:
    """Return log(roofline / measured), with a column for each op and a row for each of `points`."""
    candidates = [
        _with_figures(device, figures).model_copy(update={"name": str(number)})
        for number, figures in enumerate(points)
    ]
    costs = collective_cost_rows(candidates, groups_in(ops))
    connection.register("candidates", device_rows(candidates).to_arrow())
    connection.register("peaks", peak_rows(candidates).to_arrow())
    connection.register("collective_costs", costs.to_arrow())
    roofline_us = connection.sql(sql.query("calibration/candidates")).pl()["roofline_us"].to_numpy()
    ratios: Floats = (roofline_us.reshape(len(points), -1) + 1e-9) / ops["duration_us"].to_numpy()
    return np.log(ratios)


def _with_figures(device: DeviceProfile, figures: Floats) -> DeviceProfile:
    compute, memory, *rest = map(float, figures)
    wiring = device.interconnect
    if wiring:
        tiers = zip(wiring.tiers, rest[len(_STATIC) :], strict=True)
        changed = tuple(tier.model_copy(update={"efficiency": share}) for tier, share in tiers)
        wiring = wiring.model_copy(update={"tiers": changed})
    return device.model_copy(
        update={
            "compute_efficiency": compute,
            "memory_efficiency": memory,
            "static_cost": StaticCost(**dict(zip(_STATIC, rest, strict=False))),
            "interconnect": wiring,
        }
    )


def write_profile(profile: DeviceProfile, stack: str, folder: Path, taken: set[Path]) -> Path:
    """Write a whole profile, named after its device and stack, to a file that is not `taken`."""
    words = re.sub(r"[^A-Za-z0-9.-]+", "_", f"{profile.name} {stack}").strip("_")[:70]
    names = (f"{words}_fit{copy or ''}" for copy in range(len(taken) + 1))
    used = {path.stem.lower() for path in taken}
    name = next(name for name in names if name.lower() not in used)
    table = profile.model_dump(mode="json", exclude_defaults=True) | {
        "name": name,
        "description": f"{profile.name}, fitted to {stack or 'an unlabelled software stack'}",
        "sources": profile.sources | {"efficiencies": "Fitted by `rooflake calibrate`"},
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.toml"
    path.write_text(tomli_w.dumps(table), encoding="utf-8")
    return path
