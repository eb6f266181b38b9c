"""Seeded inputs: real profiles repeated with varied times, and a synthetic grid."""

import datetime
from pathlib import Path

import numpy as np
import polars as pl

PROFILE = "ascend/llm_training"
TRACE = f"{PROFILE}/rank_0_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv"
REPORT = "tenstorrent/wh_clip_encoder_2.csv"
FIRST_NS = 1_767_225_600 * 10**9
DAY_NS = 86_400 * 10**9


def repeated(template, rows):
    return pl.concat([template] * (rows // template.height + 1)).head(rows)


def write_trace(path, template, rows, seed=0, start_ns=FIRST_NS):
    random = np.random.default_rng(seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for done in range(0, rows, 250_000):
            part = repeated(template, min(250_000, rows - done))
            us = (part["Duration(us)"].cast(float) * random.normal(1, 0.03, part.height)).round(3)
            ends = (us * 1000 + 500).cast(pl.Int64).cum_sum() + start_ns
            starts, start_ns = ends.shift(fill_value=start_ns), ends[-1]
            text = (starts // 1000).cast(str) + "." + (starts % 1000).cast(str).str.zfill(3) + "\t"
            part = part.with_columns(us, text.alias("Start Time(us)"))
            part.write_csv(file, include_header=not done)


def write_nights(folder, template, nights, rows, first=0):
    for night in range(first, first + nights):
        day = datetime.date(2026, 1, 1) + datetime.timedelta(days=night)
        path = folder / str(day) / "kernel_details.csv"
        write_trace(path, template, rows, night, FIRST_NS + night * DAY_NS)


def write_small_files(folder, template, collections, ranks, rows):
    for night in range(collections):
        for rank in range(ranks):
            seed = night * ranks + rank
            path = folder / f"night{night}/rank{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT"
            part = template.slice(seed * 37 % (template.height - rows), rows)
            write_trace(path / "kernel_details.csv", part, rows, seed, FIRST_NS + night * DAY_NS)


def write_grid(path, rows):
    """Unmeasured matmuls, no two of one shape."""
    row_number = pl.int_range(rows)
    m, n, k = (
        row_number % 1000 + 1,
        (row_number // 1000 % 100 + 1) * 128,
        (row_number // 100_000 + 1) * 512,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.select(
        pl.lit("dynamic").alias("OP State"),
        pl.lit("AI_CORE").alias("Accelerator Core"),
        pl.format('"{},{};{},{}"', m, k, n, k).alias("Input Shapes"),
        pl.lit("DT_BF16;DT_BF16").alias("Input Data Types"),
        pl.lit("ND;ND").alias("Input Formats"),
        pl.format('"{},{}"', m, n).alias("Output Shapes"),
        pl.lit("DT_BF16").alias("Output Data Types"),
        pl.lit("ND").alias("Output Formats"),
        *(
            pl.lit(0).alias(f"Profiling {kind} Duration(us)")
            for kind in ("Average", "Median", "Std")
        ),
        *(pl.lit(0).alias(f"Profiling Average counter_{number}") for number in range(25)),
    ).write_csv(path)


def write_report(path, template, rows):
    part = repeated(template, rows)
    turn = pl.int_range(rows) // template.height
    clocks = ("HOST START TS", "HOST END TS", "DEVICE FW START CYCLE", "DEVICE FW END CYCLE")
    path.parent.mkdir(parents=True, exist_ok=True)
    part.with_columns(
        ((pl.int_range(rows) + 1) * 1024).alias("GLOBAL CALL COUNT"),
        pl.col(clocks).cast(pl.Int64) + turn * 10**12,
    ).write_csv(path)


def make(folder: Path, corpus: Path, name: str) -> Path:
    """Write the input of this name, unless it is there from an earlier run."""
    target, done = folder / name, folder / f"{name}.done"
    if not done.exists():
        trace = pl.read_csv(corpus / TRACE, infer_schema=False)
        {
            "trace_1m": lambda: write_trace(target / "kernel_details.csv", trace, 10**6),
            "trace_10m": lambda: write_trace(target / "kernel_details.csv", trace, 10**7),
            "grid": lambda: write_grid(target / "MatMulV3.csv", 10**6),
            "report": lambda: write_report(
                target / "ops_perf_results.csv",
                pl.read_csv(corpus / REPORT, infer_schema=False),
                50_000,
            ),
            "small": lambda: write_small_files(target, trace, 50, 40, 200),
            "year": lambda: write_nights(target, trace, 365, 27_400),
            "next_night": lambda: write_nights(target, trace, 1, 27_400, first=365),
        }[name]()
        done.touch()
    return target
