"""Give ops coordinates, so that ops near each other reach a similar share of their roofline."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rooflake.attributes import split_attributes

Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]
Mask = NDArray[np.bool_]

SERIES_GAP = 1e4

_KIND = ("op", "input_types", "input_formats", "input_ranks", "math_fidelity", "placement")
_MOST_DIMS = 24
_MOST_AXES = 8
_WAVE_TILES = ((64, 64), (64, 128), (128, 128), (128, 256), (256, 128))


@dataclass(frozen=True)
class Space:
    """The coordinates and features of one op class. Each array has a row for each signature."""

    series: Indexes
    """Equal for ops that differ in nothing but sizes: the same op, dtypes, layouts and options."""
    sizes: Floats
    """A column for each axis along which a series varies, the finest first."""
    holdout_group: Indexes
    """Equal for ops that are held out together: a matmul's (n, k), else one set of sizes."""
    sweeps: bool
    """Whether one shape has many ops along the first axis, as a matmul's (n, k) has along m."""
    extent: Floats
    """Logarithms of the sizes, or of a streaming op's bytes: they limit how far predictions go."""
    log_roofline: Floats
    log_traffic: Floats
    work: Floats
    """The features that need no measurement."""

    @classmethod
    def of(cls, ops: pl.DataFrame, cores: int | None) -> Space:
        """Build the space of `ops`: rows of the query `calibration/shapes`, all of one op class."""
        counts, options = _attributes(ops)
        kinds = ops.select(*_KIND, *options)
        series = group_ids(kinds)
        is_matmul = ops["op_class"][0] == "matmul"
        named = ("m", "n", "k", "batch") if is_matmul else ()
        dimensions = pl.col("dimensions").list
        candidates = ops.select(
            *named,
            "group_size",
            "message_bytes",
            *counts,
            **{str(axis): dimensions.get(axis, null_on_oob=True) for axis in range(_MOST_DIMS)},
        ).fill_null(0)
        sizes = candidates[_independent_sizes(candidates, series) or ["0"]]
        sweeps = sizes.columns[0] == "m" and sizes.width > 1
        if not sweeps:
            sizes = sizes[sorted(sizes.columns, key=lambda name: -sizes[name].n_unique())]
        points = sizes.to_numpy().astype(float).clip(0.5)
        work = [
            _work_features(ops, cores if is_matmul else None),
            kinds.select(pl.all().cast(pl.String).rank("dense")).to_numpy(),
            series[:, None],
            np.log2(points),
            np.log2(points) % 1,
        ]
        traffic = np.log(ops["traffic_bytes"].fill_null(0).to_numpy().clip(1))
        streams = not (ops["matrix_flops"].sum() or ops["collective"].count())
        return cls(
            series=series,
            sizes=points,
            holdout_group=group_ids(sizes.drop("m") if sweeps else sizes),
            sweeps=sweeps,
            extent=traffic[:, None] if streams else np.log(points),
            log_traffic=traffic,
            log_roofline=np.log(ops["roofline_us"].to_numpy()),
            work=np.hstack(work, dtype=float),
        )

    def apart_by_series(self, points: Floats) -> Floats:
        """Add a coordinate that puts different series at least `SERIES_GAP` apart."""
        return np.column_stack([points, self.series * SERIES_GAP])


def group_ids(frame: pl.DataFrame) -> Indexes:
    """Number the distinct rows from 0, in the order in which they first appear."""
    first = frame.with_row_index().select(pl.first("index").over(frame.columns).rank("dense"))
    return np.asarray(first.to_series(), dtype=np.int64) - 1


def _attributes(ops: pl.DataFrame) -> tuple[list[pl.Series], list[pl.Series]]:
    """Return a column for each attribute: those that are counts, and the others."""
    counts, options = [], []
    for name, values in split_attributes(ops["attributes"]).items():
        if values.str.contains(r"^\d{1,18}$").all():
            counts.append(values.cast(pl.Int64).alias(f"attribute {name}"))
        else:
            options.append(values.alias(f"attribute {name}"))
    return counts, options


def _independent_sizes(candidates: pl.DataFrame, series: Indexes) -> list[str]:
    """Return the columns that tell apart ops which the series and earlier columns do not."""
    kept: list[str] = []
    points = series
    for column in candidates:
        if column.n_unique() > 1 and len(kept) < _MOST_AXES:
            finer = group_ids(pl.DataFrame({"points": points, "size": column}))
            if finer.max() > points.max():
                kept.append(column.name)
                points = finer
    return kept


def _work_features(ops: pl.DataFrame, cores: int | None) -> Floats:
    m, n, k, batch = (pl.col(name).cast(pl.Float64) for name in ("m", "n", "k", "batch"))
    terms = ("roofline_us", "compute_us", "memory_us", "collective_us", "hbm_bytes")
    amounts = [
        *map(pl.col, terms),
        pl.col("compute_us") / pl.col("memory_us"),
        n * k,
        n / k,
        m * n,
        *((size / 128).ceil() * 128 / size for size in (m, n, k)),
    ]
    for rows, columns in _WAVE_TILES if cores else ():
        waves = batch * (m / rows).ceil() * (n / columns).ceil() / cores
        amounts.append(waves / waves.ceil())
    return ops.select(term.log().alias(str(index)) for index, term in enumerate(amounts)).to_numpy()
