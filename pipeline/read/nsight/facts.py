"""The Nsight Compute metrics that give a launch its time, traffic and parameters."""

from typing import NamedTuple

import polars as pl

from rooflake.attributes import attribute_text
from rooflake.read.batch import Batch, reject, split_descriptions, unmeasured_if_zero
from rooflake.read.delimited.header import header_key
from rooflake.schema.recorded import GPU_LAUNCH


class Fact(NamedTuple):
    names: tuple[str, ...]
    """The metric's own name, then any label that the details page prints for it."""
    unit: str | None = None
    """The base unit that it must be in. Without one, it is a count."""


_SHARED, _DEVICE = "launch__shared_mem_per_block_", "device__attribute_"
_CONTEXT = {
    "registers_per_thread": Fact(("launch__registers_per_thread", "Registers Per Thread")),
    **{
        f"{kind}_shared_bytes": Fact(
            (_SHARED + kind, f"{kind} Shared Memory Per Block"), "byte/block"
        )
        for kind in ("static", "dynamic", "driver")
    },
    "max_active_clusters": Fact(("launch__cluster_max_active", "Max Active Clusters")),
    "max_warps": Fact((_DEVICE + "max_warps_per_multiprocessor",)),
    "max_blocks": Fact((_DEVICE + "max_blocks_per_multiprocessor",)),
    "sm_registers": Fact((_DEVICE + "max_registers_per_multiprocessor",)),
    "sm_shared_bytes": Fact((_DEVICE + "max_shared_memory_per_multiprocessor",)),
    "sm_count": Fact(("launch__sm_count", "# SMs")),
    "printed_waves": Fact(("launch__waves_per_multiprocessor", "Waves Per SM"), ""),
    "printed_occupancy": Fact(
        ("sm__maximum_warps_per_active_cycle_pct", "Theoretical Occupancy"), "%"
    ),
}
FACTS = {
    **_CONTEXT,
    "time_ns": Fact(("gpu__time_duration.sum", "gpu__time_duration.avg", "Duration"), "ns"),
    "cycles": Fact(("sm__cycles_elapsed.avg",), "cycle"),
    "clock_hz": Fact(("sm__cycles_elapsed.avg.per_second",), "hz"),
    "dram_bytes": Fact(("dram__bytes.sum",), "byte"),
    "read_bytes": Fact(("dram__bytes_read.sum",), "byte"),
    "written_bytes": Fact(("dram__bytes_write.sum",), "byte"),
    "dram_rate": Fact(("dram__bytes.sum.per_second", "Memory Throughput"), "byte/s"),
    **{
        op: Fact(
            tuple(f"{sm}__sass_thread_inst_executed_op_{op}_pred_on.sum" for sm in ("sm", "smsp"))
        )
        for op in ("fadd", "fmul", "ffma")
    },
    "grid": Fact(("launch__grid_size", "Grid Size")),
    "block": Fact(("launch__block_size", "Block Size")),
    "cluster": Fact(("launch__cluster_size", "Cluster Size")),
    "device_sms": Fact((_DEVICE + "multiprocessor_count",)),
    "major": Fact((_DEVICE + "compute_capability_major",)),
    "minor": Fact((_DEVICE + "compute_capability_minor",)),
}
_LARGEST = 2.0**53
_MOST_THREADS = 1024
_NUMBER = pl.col("number")


def describe(launches: pl.DataFrame, readings: pl.DataFrame) -> Batch:
    """Give each launch, which is known by its first line, its time and its description."""
    rows = _with_geometry(_with_facts(launches, readings))
    time_ns = pl.col("time_ns").fill_null(1e9 * pl.col("cycles") / _positive("clock_hz"))
    rows = unmeasured_if_zero(rows.with_columns(duration_us=time_ns / 1000))
    counted = pl.col("dram_bytes").fill_null(pl.col("read_bytes") + pl.col("written_bytes"))
    from_rate = pl.col("dram_rate") * pl.col("duration_us") / 1e6
    context = {name: pl.col(name) for name in (*_CONTEXT, "compute_capability", "launch")} | {
        "fp32_flops": pl.col("fadd") + pl.col("fmul") + 2 * pl.col("ffma"),
        "grid_dims": pl.col("grid_dims"),
        "block_dims": pl.col("block_dims"),
        # A launch may be confined to part of the device.
        "sm_count": pl.coalesce(_positive("sm_count"), _positive("device_sms")),
        "max_active_clusters": _positive("max_active_clusters"),
        "max_warps": _positive("max_warps"),
    }
    # Sizes, not dimensions, because older exports give nothing else.
    sizes = {name: pl.col(name) for name in ("grid", "block", "cluster")}
    described = {
        "op_type": pl.col("op_name"),
        "attributes": attribute_text(sizes),
        "gpu_launch": GPU_LAUNCH.record(sizes | context),
        "counted_traffic_bytes": counted.fill_null(from_rate).round().cast(pl.Int64, strict=False),
        "assumption": pl.when(counted.is_null(), from_rate.is_not_null()).then(
            pl.lit("traffic is the printed DRAM throughput times the duration")
        ),
    }
    rows, descriptions = split_descriptions(rows.with_columns(**described), list(described))
    # Older releases print a template argument as `(int)4`, and newer ones as `4`.
    op = pl.col("op_type").str.replace_all(r"\((?:unsigned |long |int|long|bool)+\)(-?\d)", "${1}")
    used_up = {*FACTS, *context, "grid_size", "block_size", "cc"}
    return Batch(rows.drop(used_up, strict=False), descriptions.with_columns(op=op))


def _positive(name: str) -> pl.Expr:
    return pl.when(pl.col(name) > 0).then(name)


def _with_facts(launches: pl.DataFrame, readings: pl.DataFrame) -> pl.DataFrame:
    """Add a column for each fact, and reject the launches in which one makes no sense."""
    by_key = {header_key(name): fact for fact in FACTS for name in FACTS[fact].names}
    metrics = readings["metric"].unique()
    named = {metric: fact for metric in metrics if (fact := by_key.get(header_key(metric)))}
    unit, wanted = pl.col("unit").fill_null(""), pl.col("wanted")
    found = (
        readings.filter(pl.col("metric").is_in(list(named)))
        .with_columns(fact=pl.col("metric").replace(named))
        .with_columns(
            wanted=pl.col("fact").replace_strict(
                {fact: FACTS[fact].unit for fact in FACTS}, return_dtype=pl.String
            )
        )
        # `Memory Throughput` is also the label of a percentage.
        .filter((unit != "%") | (pl.col("fact") != "dram_rate"))
        # The printed figures are only a check, so a launch can do without them.
        .filter(
            _NUMBER.is_not_null()
            | (pl.col("word").is_not_null() & ~pl.col("fact").str.starts_with("printed_"))
        )
    )
    fault = (
        pl.when(~_NUMBER.is_between(0, _LARGEST).fill_null(False))
        .then(pl.lit("not a number from 0 to 2^53"))
        .when(wanted.is_null(), _NUMBER % 1 != 0)
        .then(pl.lit("not a whole number"))
        .when(unit != wanted)
        .then(pl.format("in '{}', which is no multiple of '{}'", unit, wanted))
        .when(_NUMBER.first().over("launch", "title") != _NUMBER)
        .then(pl.lit("and the launch has another value for it"))
    )
    said = pl.format(
        "line {}: {} is '{}', {}", "line", "metric", pl.col("cell").str.head(80), fault
    )
    facts = (
        found.with_columns(fault=said, number=_unrounded())
        .group_by(line="launch")
        .agg(
            pl.col("fault").drop_nulls().first(),
            *(_NUMBER.filter(pl.col("fact") == fact).first().alias(fact) for fact in FACTS),
        )
        .with_columns(
            pl.col(fact).cast(pl.Int64, strict=False)
            for fact, (_, unit) in FACTS.items()
            if unit in (None, "byte/block")
        )
    )
    rows = launches.join(facts, "line", "left", maintain_order="left")
    return reject(rows, pl.col("fault").is_not_null(), "bad_metric", pl.col("fault")).drop("fault")


def _unrounded() -> pl.Expr:
    """Read `1.02 Kbyte` of shared memory as 1024 bytes: the multiple of 16 that prints so."""
    aligned = (_NUMBER / 16).round() * 16
    was_rounded = (pl.col("wanted") == "byte/block") & (pl.col("scale") > 1) & (_NUMBER % 10 == 0)
    return pl.when(was_rounded, (aligned - _NUMBER).abs() <= 5).then(aligned).otherwise(_NUMBER)


def _with_geometry(rows: pl.DataFrame) -> pl.DataFrame:
    """Read the `Grid Size`, `Block Size` and `CC` columns, which only newer exports have."""
    for name in ("grid", "block"):
        cell, size = pl.col(f"{name}_size"), pl.col("size")
        sides = cell.str.extract_groups(r"^\( *(\d+), *(\d+), *(\d+) *\)$")
        x, y, z = (sides.struct[axis] for axis in range(3))
        product = x.cast(pl.Float64) * y.cast(pl.Float64) * z.cast(pl.Float64)
        rows = rows.with_columns(
            size=pl.when(product < _LARGEST).then(product).cast(pl.Int64, strict=False)
        )
        said = f"{name.title()} Size is '" + cell.str.head(80)
        detail = said + "', not like (256, 1, 1)"
        rows = reject(rows, cell.is_not_null() & size.is_null(), "launch_geometry", detail)
        detail = pl.format("{}', but its metric is {}", said, name)
        rows = reject(rows, (size > 0) & (size != pl.col(name)), "launch_geometry", detail)
        rows = rows.with_columns(
            pl.coalesce(size, name).alias(name),
            pl.when(size > 0).then(pl.concat_str(x, y, z, separator="x")).alias(f"{name}_dims"),
        ).drop("size")
    grid, block, cluster, cc = (pl.col(name) for name in ("grid", "block", "cluster", "cc"))
    stated = cc.str.extract(r"^(\d{1,2}(?:[.,]\d)?)0*$").str.replace(",", ".").cast(pl.Float64)
    detail = "CC is '" + cc + "', not like 9.0"
    rows = reject(rows, cc.is_not_null() & stated.is_null(), "not_a_number", detail)
    for where, impossible in (
        (block > _MOST_THREADS, f"a block has at most {_MOST_THREADS} threads"),
        (grid % _positive("cluster") != 0, "the grid is no whole number of clusters"),
    ):
        rows = reject(rows, where, "launch_geometry", impossible)
    return rows.with_columns(
        launch=pl.when(grid == 0).then(pl.lit("incomplete")).otherwise(pl.lit("profiled")),
        grid=_positive("grid"),
        block=_positive("block"),
        cluster=pl.when(cluster > 1).then(cluster),
        compute_capability=stated.fill_null((10 * pl.col("major") + pl.col("minor")) / 10),
    )
