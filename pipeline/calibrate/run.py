"""Calibrate each device and software stack of a lake, and store the estimates."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from rooflake import sql
from rooflake.arguments import OneOrMany, listed
from rooflake.attributes import split_attributes
from rooflake.calibrate import figures
from rooflake.calibrate.model import learn
from rooflake.calibrate.space import Space
from rooflake.devices import DeviceProfile
from rooflake.errors import UsageError
from rooflake.ingest.maintain import reprice
from rooflake.ingest.pricing import Pricing
from rooflake.lake.lake import Lake, Location, open_lake
from rooflake.schema.derived import ESTIMATES
from rooflake.speedups import THREADS

STACK = ("device", "workload", "version")
_LABELS = dict.fromkeys(STACK, pl.String())
_OWN_MODEL_OPS = 1000
"""An op type with this many measurements is learnt apart from the rest of its class."""
_LEARNT: dict[str, pl.DataType] = {
    **ESTIMATES.schema,
    **dict.fromkeys(("op_class", "recipe"), pl.String()),
    **dict.fromkeys(("duration_us", "roofline_us", "held_out_us"), pl.Float64()),
}


@dataclass(frozen=True)
class Calibration:
    errors: pl.DataFrame
    """Cross-validated errors beside the roofline's, by device, stack, op class and recipe."""
    figures: pl.DataFrame
    """The efficiencies and static costs that fit each device and stack."""
    calibrated: int
    """Unmeasured signatures that now have a calibrated time."""
    refused: int
    """Unmeasured signatures of a measured op class that are left to the roofline."""
    profiles: list[Path]
    """The device profiles that were written."""


def calibrate(
    lake: Location = None,
    *,
    devices: OneOrMany = (),
    only_stale: bool = False,
    profiles_to: str | Path | None = None,
) -> Calibration:
    """Learn from the lake's measurements, and refresh its `predictions` and stale modelled times.

    `devices` limits the work to those named, and `only_stale` to the stacks that have a stale
    prediction. `profiles_to` is a folder in which to write the fitted device profiles.
    """
    opened = open_lake(lake)
    if opened.prices_are_stale():
        reprice(opened)
    if profiles_to is not None and Path(profiles_to).is_file():
        raise UsageError(f"{profiles_to} is a file; give a folder for the profiles")
    catalog = Pricing.load(opened.manifest(), ()).catalog
    named = [catalog.get(name).name for name in listed(devices)]
    parts, fits, written = [pl.DataFrame(schema=_LEARNT)], [], list[Path]()
    with opened.connect() as connection:
        stacks = connection.sql(sql.query("calibration/stacks")).pl()
        if missing := set(named) - set(stacks["device"]):
            raise UsageError(f"the lake has no measurements on {', '.join(sorted(missing))}")
        chosen = stacks.filter(
            pl.col("device").is_in(named) | (not named), pl.col("due") | (not only_stale)
        )[list(STACK)]
        # Threads, one for each model: the trees' own threads stall when a core is shared.
        with ThreadPoolExecutor(THREADS) as pool:
            jobs = []
            for stack in chosen.to_dicts():
                ops = connection.sql(sql.query("calibration/shapes"), params=stack).pl()
                if ops.is_empty():
                    continue
                device = catalog.get(stack["device"])
                jobs += [
                    pool.submit(_learnt, part, stack, device) for part in _training_groups(ops)
                ]
                row, profile = figures.fit_device_parameters(ops, device)
                fits.append(stack | row)
                if profiles_to is not None and profile != device:
                    label = " ".join(filter(None, (stack["workload"], stack["version"])))
                    path = figures.write_profile(profile, label, Path(profiles_to), set(written))
                    written.append(path)
            parts += [job.result() for job in jobs]
    learnt = pl.concat(parts)
    estimates = ESTIMATES.pick(learnt.filter(pl.col("duration_us").is_null()))
    _store(opened, estimates, stacks[list(STACK)], chosen)
    return Calibration(
        errors=_errors(learnt),
        figures=pl.DataFrame(fits, schema={**_LABELS, **figures.SCHEMA}),
        calibrated=estimates["predicted_us"].count(),
        refused=estimates["predicted_us"].null_count(),
        profiles=written,
    )


def _training_groups(ops: pl.DataFrame) -> list[pl.DataFrame]:
    """Split ops by the model that learns them, the largest part first."""
    own = pl.col("duration_us").count().over("op_class", "op_type") >= _OWN_MODEL_OPS
    parts = ops.with_columns(model=pl.when(own).then("op_type")).partition_by("op_class", "model")
    return sorted(parts, key=len, reverse=True)


def _learnt(ops: pl.DataFrame, stack: dict[str, str | None], device: DeviceProfile) -> pl.DataFrame:
    with threadpool_limits(1, user_api="openmp"):
        space = Space.of(ops, device.sm.count if device.sm else None)
        learnt = learn(space, ops["duration_us"].to_numpy())
    predicted = pl.Series(learnt.predicted_us, nan_to_null=True)
    stated_recipe = split_attributes(ops["attributes"]).get("recipe")
    dtypes = pl.col("input_types").str.extract_all("[^;]+").list.unique(maintain_order=True)
    return ops.with_columns(
        *(pl.lit(label, pl.String).alias(name) for name, label in stack.items()),
        recipe=pl.coalesce(pl.lit(stated_recipe), dtypes.list.join(" ")),
        held_out_us=pl.Series(learnt.held_out_us, nan_to_null=True),
        predicted_us=predicted,
        low_us=predicted / pl.Series(learnt.interval_factor),
        high_us=predicted * pl.Series(learnt.interval_factor),
        refusal=pl.Series(learnt.refusal.tolist(), dtype=pl.String),
    )[list(_LEARNT)]


def _errors(learnt: pl.DataFrame) -> pl.DataFrame:
    held_out = pl.col("held_out_us").is_not_null()

    def percentiles(name: str, time: pl.Expr) -> dict[str, pl.Expr]:
        error = 100 * (time / pl.col("duration_us") - 1).abs()
        median, p90 = error.median(), error.quantile(0.9, "linear")
        return {f"{name}median_pct": median, f"{name}p90_pct": p90}

    # Both are measured on the same ops, unless none could be held out.
    roofline = pl.when(held_out | ~held_out.any()).then("roofline_us")
    group = (*STACK, "op_class", "recipe")
    return (
        learnt.drop_nulls("duration_us")
        .group_by(group)
        .agg(
            measured=pl.len(),
            held_out=held_out.sum(),
            **percentiles("", pl.col("held_out_us")),
            **percentiles("roofline_", roofline),
        )
        .sort(group)
    )


def _store(lake: Lake, estimates: pl.DataFrame, stacks: pl.DataFrame, redone: pl.DataFrame) -> None:
    """Replace the estimates of the stacks `redone`, and drop those of any not in `stacks`."""
    with lake.transaction() as change:
        kept = change.get(ESTIMATES).join(stacks, STACK, "semi", nulls_equal=True)
        kept = kept.join(redone, STACK, "anti", nulls_equal=True)
        change.put(ESTIMATES, pl.concat([kept, estimates]).sort(*STACK, "signature_id"))
