"""Time rooflake through each way in, beside the floor and any peers, and print the table.

    python tests/benchmarks/speed.py [--msmodeling CHECKOUT] [--tt-perf-report COMMAND]

Every figure is a whole process. The floor is polars copying the same CSV to parquet unparsed.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOFLAKE = str(Path(sys.executable).with_name("rooflake"))
HERE = Path(__file__).resolve().parent
DEVICE = "ATLAS_800_A2_280T_64G"
FLOOR = (
    "import polars, sys; polars.scan_csv(sys.argv[1], infer_schema=False).sink_parquet(sys.argv[2])"
)
MAKE = "import inputs, sys, pathlib; inputs.make(*map(pathlib.Path, sys.argv[1:3]), sys.argv[3])"
PLAIN_DUCKDB = (
    "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True).sql(sys.argv[2]).fetchall()"
)
FRAME = "import rooflake, sys; rooflake.open_lake(sys.argv[1]).frame(sys.argv[2])"
ESTIMATOR_LOOP = """
import csv, sys
from tools.perf_data_collection import memory_estimator as peer
for row in csv.DictReader(open(sys.argv[1])):
    cells = (row[f"{side} Shapes"].strip('"').split(";") for side in ("Input", "Output"))
    shapes = [[tuple(map(int, shape.split(","))) for shape in cell] for cell in cells]
    peer.exceeds_memory_budget(*shapes, *peer.parse_dtype_from_template_row(row))
"""


@dataclass
class Cost:
    seconds: float
    mib: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.mib:,.0f} MiB"


class Bench:
    def __init__(self, options):
        self.options = options
        self.lake = options.work / "lake"

    def input(self, name):
        # In a process of its own: a child's peak memory counts from its parent's.
        arguments = [self.options.work, self.options.corpus, name]
        subprocess.run([sys.executable, "-c", MAKE, *arguments], check=True, cwd=HERE)
        return self.options.work / name

    def time(self, *command, before=lambda: None, repeats=None, **options):
        costs = []
        for _ in range(repeats or self.options.repeats):
            before()
            began = time.perf_counter()
            with tempfile.TemporaryFile() as output:
                process = subprocess.Popen(command, stdout=output, stderr=output, **options)
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
                if process.returncode:
                    output.seek(0)
                    sys.exit(f"{command} failed:\n{output.read().decode()[-2000:]}")
            costs.append(Cost(time.perf_counter() - began, usage.ru_maxrss / 1024))
        return Cost(
            statistics.median(cost.seconds for cost in costs), max(cost.mib for cost in costs)
        )

    def command(self, *arguments, **options):
        return self.time(ROOFLAKE, *arguments, "--lake", self.lake, **options)

    def backfill(self, path, *more, device=DEVICE, **options):
        def empty():
            shutil.rmtree(self.lake, ignore_errors=True)

        return self.command("backfill", path, "--device", device, *more, before=empty, **options)

    def floor(self, folder):
        (file,) = folder.glob("*.csv")
        return self.time(sys.executable, "-c", FLOOR, file, self.options.work / "floor.parquet")

    def msmodeling_parser(self, trace):
        if not self.options.msmodeling:
            return None
        (script,) = self.options.msmodeling.rglob("parse_kernel_details.py")
        database = self.options.work / "msmodeling"
        return self.time(
            *(sys.executable, script, "--profiling-path", trace, "--database-path", database),
            before=lambda: shutil.rmtree(database, ignore_errors=True),
            repeats=1,
            env=os.environ | {"PYTHONPATH": str(self.options.msmodeling)},
        )


def row(work, cost, target, met, *against):
    ratios = [
        f"{cost.seconds / other.seconds:.1f}x {name} ({other})"
        if cost.seconds > other.seconds / 1.2
        else f"{other.seconds / cost.seconds:.1f}x faster than {name} ({other})"
        for name, other in against
        if other
    ]
    verdict = {True: "met", False: "missed", None: ""}[met]
    print(f"| {work} | {cost} | {'; '.join(ratios)} | {target} | {verdict} |", flush=True)


def large_trace(bench):
    folder = bench.input("trace_1m")
    floor, cost = bench.floor(folder), bench.backfill(folder)
    peer = bench.msmodeling_parser(folder / "kernel_details.csv")
    met = cost.seconds <= 2 * floor.seconds and cost.mib < 800
    against = ("the floor", floor), ("msmodeling's parser", peer)
    row("1,000,000 kernel_details rows", cost, "2x the floor, 800 MiB", met, *against)
    if bench.options.quick:
        return
    large = bench.backfill(bench.input("trace_10m"), repeats=1)
    met = large.seconds <= 11 * cost.seconds and large.mib <= 1.25 * cost.mib
    row("10,000,000 rows", large, "11x the time, 1.25x the memory", met, ("1,000,000", cost))


def grid(bench):
    folder = bench.input("grid")
    floor, cost = bench.floor(folder), bench.backfill(folder)
    peer = bench.options.msmodeling and bench.time(
        *(sys.executable, "-c", ESTIMATOR_LOOP, folder / "MatMulV3.csv"),
        repeats=1,
        cwd=bench.options.msmodeling,
    )
    met = cost.seconds <= 6 * floor.seconds
    against = ("the floor", floor), ("a loop over msmodeling's estimator", peer)
    row("1,000,000 rows of different shapes", cost, "6x the floor", met, *against)


def tenstorrent(bench):
    folder = bench.input("report")
    floor, cost = bench.floor(folder), bench.backfill(folder, device="N150")
    command = bench.options.tt_perf_report
    peer = command and bench.time(command, *folder.glob("*.csv"), repeats=1, cwd=bench.options.work)
    met = peer and peer.seconds >= 10 * cost.seconds
    against = ("the floor", floor), ("tt-perf-report", peer)
    row("50,000 Tenstorrent rows", cost, "10x faster than tt-perf-report", met, *against)


def small_files(bench):
    folder = bench.input("small")
    cost = bench.backfill(folder, repeats=1)
    row("2,000 files of 200 rows in 50 collections", cost, "20 s", cost.seconds < 20)
    cost = bench.command("backfill", folder)
    row("The same again, with nothing new", cost, "2 s", cost.seconds < 2)


def one_profile(bench):
    folder = bench.options.corpus / "ascend/llm_training"
    cost = bench.backfill(folder)
    peer = bench.msmodeling_parser(next(folder.rglob("kernel_details.csv")))
    against = ("msmodeling's parser", peer)
    row("One real profile of 2,463 rows", cost, "1.5 s", cost.seconds < 1.5, against)
    usage = bench.time(ROOFLAKE, "--help")
    row("`--help`", usage, "0.3 s", usage.seconds < 0.3)

    from rooflake.flows.server import local_server

    with local_server(bench.options.work / "prefect") as address:
        flow = bench.backfill(folder, env=os.environ | {"PREFECT_API_URL": f"{address}/api"})
    row("That profile as a flow, on a running server", flow, "", None, ("directly", cost))


def year(bench):
    night = bench.input("next_night")
    first = bench.backfill(night)
    cost = bench.backfill(bench.input("year"), repeats=1)
    row("A year: 10,000,000 rows in 365 collections", cost, "", None)
    for view in ("hotspots", "collection_health", "projections", "regressions"):
        query = f"FROM {view}"
        cost = bench.command("query", query)
        plain = bench.time(sys.executable, "-c", PLAIN_DUCKDB, bench.lake / "lake.duckdb", query)
        frame = bench.time(sys.executable, "-c", FRAME, bench.lake, query)
        target = (
            None if view == "regressions" else max(way.seconds for way in (cost, plain, frame)) < 1
        )
        ways = (
            f"`{view}` of that year (plain DuckDB {plain.seconds:.2f} s, Python "
            f"{frame.seconds:.2f} s)"
        )
        row(ways, cost, "" if target is None else "1 s", target)
    cost = bench.command("compare", "2026-06-01", "2026-06-02")
    row("`compare` two of its nights", cost, "1 s", cost.seconds < 1)
    cost = bench.command("report", "--to", bench.options.work / "report.html")
    row("`report`", cost, "5 s", cost.seconds < 5)
    cost = bench.command("export", "2026-06-01", "--to", bench.options.work / "export")
    row("`export` one night", cost, "", None)
    cost = bench.command("backfill", night, "--device", DEVICE, repeats=1)
    met = cost.seconds < 1.5 * first.seconds
    row("One more night", cost, "about the first", met, ("the first night", first))
    cost = bench.command("reprice", "--budget", "1GiB", repeats=1)
    row("`reprice` the year", cost, "", None)


CASES = {
    case.__name__: case for case in (large_trace, grid, tenstorrent, small_files, one_profile, year)
}


def main():
    def folder(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--corpus", type=folder, default=HERE.parents[2] / "shared/corpus")
    parser.add_argument("--work", type=folder, help="keep the inputs (8 GB) here between runs")
    parser.add_argument("--msmodeling", type=folder, help="a checkout of Ascend/msmodeling")
    parser.add_argument("--tt-perf-report", help="the tt-perf-report command")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--quick", action="store_true", help="leave out the 10,000,000-row trace")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.work = options.work or Path(scratch)
        options.work.mkdir(parents=True, exist_ok=True)
        print("| Work | Measured | Against | Target | |\n|---|---|---|---|---|")
        for name in options.cases or CASES:
            CASES[name](Bench(options))


if __name__ == "__main__":
    main()
