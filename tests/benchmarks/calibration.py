"""Hide a fifth of the shapes in aiconfigurator's tables, and predict them as a user would.

    python tests/benchmarks/calibration.py TABLES/h100_sxm TABLES/a100_sxm [--splits 5]

Each folder holds one device's `<framework>/<version>/*_perf.txt`. For each split, the hidden
latencies are blanked in a copy, which is backfilled and calibrated. The baseline is
aiconfigurator's: the efficiency of the two nearest measured shapes in log space.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import KDTree

import rooflake
from rooflake.calibrate import calibrate

SIZES = (
    *("m", "n", "k", "batch_size", "isl", "step", "num_heads", "num_key_value_heads", "head_dim"),
    *("num_tokens", "hidden_size", "inter_size", "topk", "num_experts", "moe_tp_size"),
    *("moe_ep_size", "num_gpus", "message_size"),
)
ROWS = """
    SELECT source, line, sol_us, ops.roofline_us, predicted_us, low_us, high_us, method
    FROM ops LEFT JOIN predictions USING (source, line)
"""


def hide_a_fifth(table, seed):
    """A GEMM's shape is its (n, k). A hidden shape is hidden for every m and every dtype."""
    shape = [name for name in SIZES if name in table.columns and name != "m"]
    shapes = table[shape].unique().sort(shape)
    chosen = np.random.default_rng(seed).permutation(shapes.height) < round(shapes.height / 5)
    table = table.join(shapes.with_columns(hidden=chosen), shape, maintain_order="left")
    return table.with_row_index("line", offset=2)


def two_nearest(table, labels):
    """Add `baseline_us` to the hidden rows, from measured rows that have the same labels."""
    sizes = [name for name in SIZES if name in table.columns]
    for part in table.partition_by(labels):
        seen, hidden = part.filter(~part["hidden"]), part.filter("hidden")
        points = [np.log(part[sizes].to_numpy().clip(1)) for part in (seen, hidden)]
        distance, nearest = KDTree(points[0]).query(points[1], 2)
        efficiencies = (seen["sol_us"] / seen["true_us"]).to_numpy()[nearest]
        efficiency = np.average(efficiencies, axis=1, weights=1 / (distance + 1e-9))
        yield hidden.with_columns(baseline_us=hidden["sol_us"] / efficiency)


def run_split(folder, seed):
    """Return the hidden rows with each method's time, and the seconds that calibrating took."""
    with tempfile.TemporaryDirectory() as scratch:
        root, tables = Path(scratch).resolve(), {}
        for path in sorted(folder.rglob("*_perf.txt")):
            original = pl.read_csv(path, infer_schema_length=None)
            copy = root / folder.name / path.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            table = hide_a_fifth(original, seed)
            blanked = table.with_columns(latency=pl.when(~pl.col("hidden")).then("latency"))
            blanked[original.columns].write_csv(copy)
            tables[copy] = table, original.select(pl.col(pl.String)).columns
        rooflake.backfill([root / folder.name], root / "lake", budget="0")
        wall, cpu = time.perf_counter(), time.process_time()
        calibrate(root / "lake")
        seconds = {"wall_s": time.perf_counter() - wall, "cpu_s": time.process_time() - cpu}
        rows = rooflake.open_lake(root / "lake").frame(ROWS)
    parts = []
    for path, (table, labels) in tables.items():
        table = table.join(rows.filter(source=str(path)), "line").with_columns(
            true_us=pl.col("latency") * 1000,
            device=pl.lit(folder.name),
            table=pl.lit(path.name.removesuffix("_perf.txt")),
            stack=pl.lit("/".join(path.parts[-3:-1])),
        )
        kept = ["device", "table", "stack", "true_us", "baseline_us", *rows.columns[3:]]
        parts += [estimate[kept] for estimate in two_nearest(table, labels)]
    return pl.concat(parts), seconds


def scores(hidden):
    true = pl.col("true_us")
    errors = {
        f"{name}{statistic}": (100 * (pl.col(column) / true - 1).abs()).quantile(share, "linear")
        for name, column in (("", "predicted_us"), ("base_", "baseline_us"))
        for statistic, share in (("median", 0.5), ("p90", 0.9))
    }
    return hidden.group_by("device", "table", "stack").agg(
        rows=pl.len(),
        **errors,
        roofline_median=(100 * (pl.col("roofline_us") / true - 1).abs()).median(),
        covered=100 * true.is_between("low_us", "high_us").fill_null(False).mean(),
        calibrated=100 * (pl.col("method") == "calibrated").mean(),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    results = []
    for folder in arguments.folders:
        for seed in range(arguments.splits):
            hidden, seconds = run_split(folder.resolve(), seed)
            results.append(scores(hidden))
            took = ", ".join(f"{name} {spent:.1f}" for name, spent in seconds.items())
            print(f"{folder.name} split {seed}: {took}", flush=True)
    means = pl.concat(results).group_by("device", "table", "stack").mean()
    means = means.sort("table", "device", "stack").with_columns(
        pl.col("rows").round().cast(int),
        median_ratio=pl.col("median") / pl.col("base_median"),
        p90_ratio=pl.col("p90") / pl.col("base_p90"),
    )
    with pl.Config(
        tbl_rows=-1, tbl_cols=-1, tbl_width_chars=220, float_precision=2, tbl_formatting="MARKDOWN"
    ):
        print(means)


if __name__ == "__main__":
    main()
