"""Small synthetic profiles. A test states only the cells that it cares about."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import polars as pl

import rooflake
from rooflake.read.ascend.sidecars import group_hash
from rooflake.read.readers import open_source

A2 = "ATLAS_800_A2_280T_64G"
FIRST_START_US = 1_767_225_600_000_000  # 2026-01-01
ROOFLAKE = str(Path(sys.executable).with_name("rooflake"))


def op(op_type="Add", inputs="64,64;64,64", outputs="64,64", us=10.0, dtype="DT_BF16", **cells):
    """A kernel_details row. `cells` overrides columns, with `_` for the spaces in their names."""
    row = {
        "Step Id": 1,
        "Stream ID": 2,
        "Name": f"aclnn{op_type}",
        "Type": op_type,
        "Accelerator Core": "AI_CORE",
        "Start Time(us)": cells.pop("start", None),
        "Duration(us)": us,
    }
    for side, shapes in (("Input", inputs), ("Output", outputs)):
        slots = (shapes or "").count(";") + 1
        recorded = shapes is not None
        row[f"{side} Shapes"] = f'"{shapes}"' if recorded else "N/A"
        row[f"{side} Data Types"] = ";".join([dtype] * slots) if recorded else "N/A"
        row[f"{side} Formats"] = ";".join(["ND"] * slots) if recorded else "N/A"
    row["aic_mac_time(us)"] = "0.500"
    return row | {name.replace("_", " "): value for name, value in cells.items()}


def matmul(m=256, n=512, k=1024, us=20.0, **cells):
    return op("MatMulV3", f"{m},{k};{k},{n}", f"{m},{n}", us, **cells)


def collective(name="hcom_allReduce__1_0_1", us=100.0, **cells):
    return op(name.split("__")[0] + "_", None, None, us, **{"Name": name} | cells)


def write_csv(path, rows, **dialect):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **{"lineterminator": "\n"} | dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_trace(path, rows, first_start_us=FIRST_START_US, **dialect):
    """Write `path`, or `path`/kernel_details.csv. Rows without a `start` run one after another."""
    path, clock_us, timed = Path(path), 0.0, []
    for row in rows:
        start = clock_us if row["Start Time(us)"] is None else row["Start Time(us)"]
        whole, part = divmod(round(start * 1000), 1000)
        timed.append(row | {"Start Time(us)": f"{first_start_us + whole}.{part:03d}\t"})
        clock_us = (
            start + 1 + (row["Duration(us)"] if isinstance(row["Duration(us)"], int | float) else 0)
        )
    return write_csv(
        path if path.suffix == ".csv" else path / "kernel_details.csv", timed, **dialect
    )


def write_rank(folder, rank, rows, transfers=None, ranks=(0, 1), **options):
    """One rank's profiler folder. `transfers` maps a collective's name to (link MB, link ms)."""
    root = Path(folder) / f"host_{rank}_ascend_pt"
    path = write_trace(root / "ASCEND_PROFILER_OUTPUT", rows, **options)
    (root / f"profiler_info_{rank}.json").write_text(json.dumps({"rank_id": rank}))
    if transfers:
        groups = {"parallel_group_info": {"group_1": {"global_ranks": list(ranks)}}}
        (root / "profiler_metadata.json").write_text(json.dumps(groups))
        entries = {
            f"{name}@{group_hash('group_1')}": {
                "Communication Time Info": {},
                "Communication Bandwidth Info": {
                    link: {"Transit Size(MB)": megabytes, "Transit Time(ms)": ms}
                    for link in ("HCCS", "SDMA")
                },
            }
            for name, (megabytes, ms) in transfers.items()
        }
        (path.parent / "communication.json").write_text(
            json.dumps({"step1": {"collective": entries}})
        )
    return path


def write_op_table(path, rows):
    """An msmodeling per-op table of rows from `op`; the file's name is the op type."""
    kept = [name for name in rows[0] if name.startswith(("Input", "Output"))]
    return write_csv(
        path,
        [
            {name: row[name] for name in kept} | {"Average Duration(us)": row["Duration(us)"]}
            for row in rows
        ],
    )


def read_rows(path):
    """A file's rows joined to their descriptions, straight from its reader, and its last batch."""
    with open_source(path) as (reader, file):
        batches = list(reader.read(file))
    joined = (
        batch.rows.join(batch.descriptions, "description_id", "left", maintain_order="left")
        for batch in batches
    )
    return pl.concat(joined, how="diagonal"), batches[-1]


def land(paths, lake, device=A2, **options):
    """Backfill, insist that nothing failed, and return the open lake."""
    summary = rooflake.backfill(paths, lake, device=device, **options)
    assert summary.failed == {}
    return rooflake.open_lake(lake)


def rows(lake, query, *parameters):
    """The result of a query, as tuples."""
    with rooflake.open_lake(lake).connect() as connection:
        return connection.execute(query, parameters).fetchall()


def value(lake, query, *parameters):
    ((only,),) = rows(lake, query, *parameters)
    return only


def cli(*arguments, **options):
    """Run the installed command."""
    command = [ROOFLAKE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
