"""The commands that put profiles in a lake, or change what it holds."""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option
lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress

from rooflake.flows.cli import options
from rooflake.flows.cli.output import note, print_records, say
from rooflake.speedups import start_early
lazy from rooflake.demo.run import NIGHTS, run_demo
lazy from rooflake.flows import serve as serving
lazy from rooflake.flows.ingest import run_as_flow
lazy from rooflake.ingest import maintain
lazy from rooflake.ingest.backfill import Steps, run
lazy from rooflake.ingest.read import Job, ReadResult, read_here
lazy from rooflake.ingest.request import request_for
lazy from rooflake.lake.database import blank_database


def demo(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="Where the profiles and their lake go.")
    ] = Path("rooflake-demo"),
    lake: Annotated[
        Path | None,
        Option(envvar="ROOFLAKE_LAKE", metavar="DIR", help="Another folder for the lake."),
    ] = None,
) -> None:
    """Land synthetic nightly profiles, and show what the lake then answers."""
    start_early(blank_database)
    done = run_demo(folder, lake)
    say(f"Synthetic profiles are in {done.profiles}: {len(NIGHTS)} nights of an LLM training step,")
    say("a trial on a newer device, and two matmul tables. No time in them was measured.\n")
    say("\n".join(done.summary.lines()[: None if done.summary.failed else 2]))
    if done.summary.failed:
        raise Exit(1)
    for question, rows in done.answers().items():
        print(f"\n{question}")
        print_records(rows, "table")
    first, last = done.names[str(NIGHTS[0])], done.names[str(NIGHTS[-1])]
    commands = (
        ["report", last, "--to", str(folder / "report.html")],
        ["compare", first, last],
        ["query", "SELECT collection, device, workload, kind FROM collections ORDER BY 1"],
        ["export", last, "--to", str(folder / "tables")],
    )
    print("\nTry next:")
    for command in commands:
        say("  " + shlex.join(["rooflake", *command, "--lake", str(lake or folder / "lake")]))


def backfill(
    paths: options.Sources,
    lake: options.Lake = options.DEFAULT_LAKE,
    device: options.Device = None,
    budget: options.Budget = None,
    collection: options.CollectionName = None,
    workload: options.Workload = None,
    version: options.Version = None,
    date: options.Date = None,
    profiles: options.Profiles = None,
    encoding: options.Encoding = None,
    since: options.Since = None,
    until: options.Until = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be read.")] = False,
    force: Annotated[bool, Option("--force", help="Read unchanged files again.")] = False,
    prefect: Annotated[
        bool, Option("--prefect", help="Run as a Prefect flow, as PREFECT_API_URL also does.")
    ] = False,
    scheduler: options.Scheduler = None,
    format: options.Format = "table",
) -> None:
    """Land files or folder trees in the lake."""
    if not (dry_run or lake.exists()):
        start_early(blank_database)
    request = request_for(
        paths, lake, profiles or (),
        device=device, budget=budget, collection=collection, workload=workload, version=version,
        date=date, encoding=encoding, since=since, until=until, dry_run=dry_run, force=force,
    )  # fmt: skip
    if not dry_run and (prefect or scheduler or os.environ.get("PREFECT_API_URL")):
        summary = run_as_flow(request, scheduler)
    else:
        summary = run(request, Steps(read=_read_with_progress) if sys.stderr.isatty() else Steps())
    for line in summary.lines():
        # The summary is the result, unless stdout is to hold nothing but rows.
        (say if format == "table" and not line.startswith("Failed") else note)(line)
    rows = summary.collections if dry_run else summary.costliest
    if rows and format == "table":
        print("\nCollections:" if dry_run else "\nCostliest ops:")
    print_records(rows, format)
    if summary.failed:
        raise Exit(1)


def _read_with_progress(jobs: list[Job], lake: str) -> Iterator[ReadResult]:
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), "files"
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task, rows = progress.add_task("Reading", total=len(jobs)), 0

        def count(more: int) -> None:
            nonlocal rows
            rows += more
            progress.update(task, description=f"Read {rows:,} rows")

        for result in read_here(jobs, lake, count):
            yield result
            progress.advance(task, len(result.sources) + len(result.unsettled))


def serve(
    paths: options.Sources,
    cron: Annotated[
        str | None, Option(metavar="EXPR", help='When to run, such as "0 6 * * *".')
    ] = None,
    every: Annotated[
        str | None, Option(metavar="INTERVAL", help="How often to run: 90s, 15m, 6h or 1d.")
    ] = None,
    timezone: Annotated[str, Option(metavar="ZONE", help="The time zone of --cron.")] = "UTC",
    lake: options.Lake = options.DEFAULT_LAKE,
    device: options.Device = None,
    budget: options.Budget = None,
    workload: options.Workload = None,
    profiles: options.Profiles = None,
    encoding: options.Encoding = None,
    scheduler: options.Scheduler = None,
    calibrate: Annotated[
        bool, Option("--calibrate", help="Calibrate again after a run that lands anything.")
    ] = False,
    settle: Annotated[
        float, Option(min=0.1, metavar="SECONDS", help="How long a file must stay unchanged.")
    ] = 5,
    port: Annotated[
        int, Option(min=0, max=65535, help="The port of a server started here; 0 is any.")
    ] = 0,
) -> None:
    """Ingest on a schedule."""
    request = request_for(
        paths, lake, profiles or (),
        device=device, budget=budget, workload=workload, encoding=encoding, settle_seconds=settle,
    )  # fmt: skip
    schedule = serving.schedule_of(cron, every, timezone)
    serving.serve(
        request, schedule, port=port, announce=note, scheduler=scheduler, calibrate=calibrate
    )


def reprice(
    collections: Annotated[
        list[str] | None,
        Argument(metavar="[COLLECTION]...", help="Where --budget and --device apply."),
    ] = None,
    lake: options.Lake = options.DEFAULT_LAKE,
    budget: options.Budget = None,
    device: options.Device = None,
    profiles: options.Profiles = None,
) -> None:
    """Model the stored rows again, under a new budget, profile or model."""
    count = maintain.reprice(
        lake, collections=collections or (), budget=budget, device=device, profiles=profiles or ()
    )
    print(f"Sources repriced: {count:,}")


def remove(collection: options.Collection, lake: options.Lake = options.DEFAULT_LAKE) -> None:
    """Take a collection out of the lake."""
    say(f"Removed {maintain.remove(collection, lake)}")
