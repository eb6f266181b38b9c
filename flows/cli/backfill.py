import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from rooflake.flows.cli import options

if TYPE_CHECKING:
    from rooflake.ingest.stage import Job, Staged
    from rooflake.ingest.summary import Summary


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
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be read.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Read unchanged files again.")] = False,
    prefect: Annotated[
        bool, typer.Option("--prefect", help="Run as a Prefect flow, as PREFECT_API_URL also does.")
    ] = False,
    scheduler: options.Scheduler = None,
    format: options.Format = "table",
) -> None:
    """Land files or folder trees in the lake."""
    if not (dry_run or lake.exists()):
        from rooflake.lake.catalog import start_blank_catalog

        start_blank_catalog()
    from rooflake.ingest.backfill import request_for, run, stage_here

    request = request_for(
        paths, lake, profiles or (),
        device=device, budget=budget, collection=collection, workload=workload, version=version,
        date=date, encoding=encoding, since=since, until=until, dry_run=dry_run, force=force,
    )  # fmt: skip
    if not dry_run and (prefect or scheduler or os.environ.get("PREFECT_API_URL")):
        from rooflake.flows.ingest import run_as_flow

        summary = run_as_flow(request, scheduler)
    else:
        summary = run(request, _stage_with_progress if sys.stderr.isatty() else stage_here)
    show(summary, format)
    if summary.failed:
        raise typer.Exit(1)


def show(summary: "Summary", format: options.RowFormat) -> None:
    from rooflake.flows.cli.output import note, print_records

    for line in summary.lines():
        # The summary is the result, unless stdout is to hold nothing but rows.
        note(line, result=format == "table" and not line.startswith("Failed"))
    rows = summary.collections if summary.dry_run else summary.costliest
    if rows and format == "table":
        print("\nCollections:" if summary.dry_run else "\nCostliest ops:")
    print_records(rows, format)


def _stage_with_progress(jobs: "list[Job]", lake: str) -> "Iterator[Staged]":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    from rooflake.ingest.backfill import stage_here

    with Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        "files",
        console=Console(stderr=True),
        transient=True,
    ) as progress:
        task, rows = progress.add_task("Reading", total=len(jobs)), 0

        def count(more: int) -> None:
            nonlocal rows
            rows += more
            progress.update(task, description=f"Read {rows:,} rows")

        for staged in stage_here(jobs, lake, count):
            yield staged
            progress.advance(task, len(staged.sources) + len(staged.unsettled))
