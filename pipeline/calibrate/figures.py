"""The efficiencies and static costs with which the plain roofline fits the measurements best."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import tomli_w
from scipy.optimize import least_squares

from rooflake.calibrate.space import Floats
from rooflake.devices import DeviceProfile, Placement, StaticCost, collective_costs

_STATIC = ("matrix_us", "vector_us", "communication_us")
# The fitted vector: two efficiencies, the static costs, then one efficiency for each tier.
_COMPUTE, _MEMORY, _MATRIX_US, _VECTOR_US, _COMMUNICATION_US, _TIERS = range(6)
_GROUP = ("collective", "group_size", "placement")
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


def fit_figures(
    ops: pl.DataFrame, device: DeviceProfile
) -> tuple[dict[str, object], DeviceProfile]:
    """Return a row of `SCHEMA`, and `device` with those figures.

    A figure that the measurements say nothing about is NULL, and the profile keeps its own.
    """
    # Work that is only a lower bound would make the device look slower than it is.
    ops = ops.filter(pl.col("duration_us").is_not_null(), pl.col("basis") != "lower_bound")
    if ops.height < _FEWEST_OPS:
        return {}, device
    roofline = _Roofline(ops.gather_every(ops.height // _MOST_OPS + 1), device)
    start = _figures_of(device)
    is_time = np.isin(np.arange(len(start)), (_MATRIX_US, _VECTOR_US, _COMMUNICATION_US))
    lowest, highest = np.where(is_time, 0, _LEAST_EFFICIENCY), np.where(is_time, np.inf, 1)
    best = least_squares(
        roofline.errors,
        start.clip(lowest + 1e-3, highest - 1e-3),
        bounds=(lowest, highest),
        loss="soft_l1",
        f_scale=0.05,
        x_scale=np.where(is_time, 10, 1),
        ftol=1e-5,
    )
    # An efficiency decides an op's time if its term is a good part of it, and a static cost if
    # the op is short enough for a microsecond to show.
    errors = roofline.errors(best.x)
    nudged = best.x + np.diag(np.where(is_time, 1, -0.05 * best.x))
    moved = np.array([np.abs(roofline.errors(it) - errors) for it in nudged])
    decided = (moved > 0.01).sum(axis=1) >= _FEWEST_OPS
    figures = np.where(decided, best.x.round(3), start)
    shown = [float(it) if known else None for it, known in zip(figures, decided, strict=True)]
    error_pct = 100 * float(np.median(np.abs(np.expm1(roofline.errors(figures)))))
    row: dict[str, object] = dict(
        zip(SCHEMA, [*shown[:_TIERS], shown[_TIERS:], error_pct], strict=True)
    )
    return row, _with_figures(device, figures)


class _Roofline:
    """The stored terms, rescaled to other figures."""

    def __init__(self, ops: pl.DataFrame, device: DeviceProfile) -> None:
        self._device = device
        self._compute = ops["compute_us"].to_numpy() * device.compute_efficiency
        self._memory = ops["memory_us"].to_numpy() * device.memory_efficiency
        self._log_time = np.log(ops["duration_us"].to_numpy())
        communicates = ops["collective"].is_not_null()
        self._static = np.select(
            [communicates, ops["matrix_flops"].fill_null(0) > 0],
            [_COMMUNICATION_US, _MATRIX_US],
            _VECTOR_US,
        )
        self._groups = {
            key: (it["index"].to_numpy(), it["message_bytes"].to_numpy())
            for key, it in ops.with_row_index().filter(communicates).group_by(_GROUP)
        }

    def errors(self, figures: Floats) -> Floats:
        device = _with_figures(self._device, figures)
        terms = np.maximum(self._compute / figures[_COMPUTE], self._memory / figures[_MEMORY])
        for (collective, size, placement), (at, message_bytes) in self._groups.items():
            costs = collective_costs(device, collective, size, Placement.parse(placement))
            link_us = [it.latency_us + message_bytes * it.us_per_byte for it in costs]
            terms[at] = np.maximum(terms[at], np.min(link_us, axis=0))
        errors: Floats = np.log(terms + figures[self._static] + 1e-9) - self._log_time
        return errors


def _figures_of(device: DeviceProfile) -> Floats:
    tiers = device.interconnect.tiers if device.interconnect else ()
    return np.array(
        [
            device.compute_efficiency,
            device.memory_efficiency,
            *(getattr(device.static_cost, it) for it in _STATIC),
            *(it.efficiency for it in tiers),
        ]
    )


def _with_figures(device: DeviceProfile, figures: Floats) -> DeviceProfile:
    compute, memory, *rest = map(float, figures)
    wiring = device.interconnect
    if wiring:
        tiers = zip(wiring.tiers, rest[len(_STATIC) :], strict=True)
        changed = tuple(tier.model_copy(update={"efficiency": it}) for tier, it in tiers)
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
    used = {it.stem.lower() for it in taken}
    name = next(it for it in names if it.lower() not in used)
    table = profile.model_dump(mode="json", exclude_defaults=True) | {
        "name": name,
        "description": f"{profile.name}, fitted to {stack or 'an unlabelled software stack'}",
        "sources": profile.sources | {"efficiencies": "Fitted by `rooflake calibrate`"},
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.toml"
    path.write_text(tomli_w.dumps(table), encoding="utf-8")
    return path
