"""The ingest flow: a backfill whose batches are Prefect tasks."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from prefect import flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.states import Failed
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from rooflake import sql
from rooflake.errors import RooflakeError, UsageError
from rooflake.flows.server import prefect_api
from rooflake.ingest.backfill import run
from rooflake.ingest.plan import check
from rooflake.ingest.request import Request
from rooflake.ingest.stage import BATCH_FILES, Job, Staged, batches, stage
from rooflake.ingest.summary import Summary
from rooflake.lake.lake import open_lake
from rooflake.output.tables import text_table

_BATCHES_FOR_A_CLUSTER = 32


class SourcesFailedError(RooflakeError):
    """Some sources newly failed. The others landed."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        first = self.summary.newly_failed[0]
        return (
            f"{len(self.summary.newly_failed)} newly failed: {first}: {self.summary.failed[first]}"
        )


class _Parcel:
    """Prefect and Dask take lists and dataclasses apart to look for futures, but not this."""

    def __init__(self, jobs: list[Job]) -> None:
        self.jobs = jobs


@task(
    name="stage",
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=2,
    retry_delay_seconds=[1, 10],
)
def stage_task(batch: _Parcel, lake: str) -> Staged:
    return stage(batch.jobs, lake)


@flow(name="rooflake-ingest", persist_result=False)
def ingest(request: Request, scheduler: str | None = None, calibrate: bool = False) -> Any:
    """Land `request.paths` in the lake, and return the summary.

    The run fails if a source fails that had not before. `scheduler` is a Dask cluster's address.
    """
    try:
        with _turn(request):
            summary = run(request, partial(_stage_as_tasks, scheduler=scheduler))
            if calibrate and (summary.landed or summary.repriced):
                from rooflake.calibrate import calibrate as recalibrate

                recalibrate(request.lake, only_stale=True)
        create_markdown_artifact(_markdown(summary), "rooflake-summary", summary.lines()[0])
        if summary.newly_failed:
            raise SourcesFailedError(summary)
    except RooflakeError as error:
        return Failed(data=error, message=str(error))  # Raising it would log a traceback.
    return summary


def run_as_flow(request: Request, scheduler: str | None = None) -> Summary:
    """Run the flow now, on the configured Prefect server or else on one started for it."""
    check(request)
    with prefect_api(Path(request.lake)):
        try:
            summary: Summary = ingest(request, scheduler)
        except SourcesFailedError as error:
            return error.summary
    return summary


def _turn(request: Request) -> AbstractContextManager[Any]:
    """Scheduled runs take turns, whichever runner or worker starts them."""
    return (
        FileLock(Path(request.lake, ".schedule.lock")) if request.settle_seconds else nullcontext()
    )


def _stage_as_tasks(jobs: list[Job], lake: str, scheduler: str | None) -> Iterator[Staged]:
    if not jobs:
        return
    most_files = (
        min(BATCH_FILES, len(jobs) // _BATCHES_FOR_A_CLUSTER + 1) if scheduler else BATCH_FILES
    )
    with _task_runner(scheduler) as runner:
        futures = [
            runner.submit(stage_task, {"batch": _Parcel(batch), "lake": lake})
            for batch in batches(jobs, most_files)
        ]
        while futures:
            yield futures.pop(0).result()


def _task_runner(scheduler: str | None) -> TaskRunner[Any]:
    if scheduler is None:
        return ThreadPoolTaskRunner(max_workers=2)
    try:
        from distributed import Client
        from prefect_dask.task_runners import DaskTaskRunner

        Client(scheduler, timeout=10, set_as_default=False).close()  # type: ignore[no-untyped-call]
    except ImportError as error:
        raise UsageError('--scheduler needs the dask extra: pip install ".[dask]"') from error
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    return DaskTaskRunner(address=scheduler)


def _markdown(summary: Summary) -> str:
    landed = [it["collection"] for it in summary.collections if it["files"]]
    regressions = (
        open_lake(summary.lake).records(
            sql.query("backfill/new_regressions"), {"collections": landed}
        )
        if landed
        else []
    )
    sections = {"Summary": summary.lines()}
    for title, rows in (("New regressions", regressions), ("Costliest ops", summary.costliest)):
        if rows:
            sections[title] = text_table(list(rows[0]), [list(it.values()) for it in rows])
    return "\n\n".join(f"## {title}\n\n{_fenced(lines)}" for title, lines in sections.items())


def _fenced(lines: list[str]) -> str:
    """A code block that no op or file name can close."""
    text = "\n".join(lines)
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    return f"{fence}\n{text}\n{fence}"
