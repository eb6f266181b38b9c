"""The ingest flow: a backfill whose steps are Prefect tasks."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from prefect import Task, flow
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from rooflake import sql
from rooflake.errors import RooflakeError, UsageError
from rooflake.flows.server import prefect_api
from rooflake.ingest.backfill import Steps, run
from rooflake.ingest.commit import commit
from rooflake.ingest.plan import check_request, plan
from rooflake.ingest.read import MOST_FILES_IN_A_GROUP, Job, ReadResult, group_jobs, read_files
from rooflake.ingest.request import Request
from rooflake.ingest.summary import Summary
from rooflake.lake.lake import open_lake
from rooflake.speedups import THREADS
lazy from rooflake.calibrate import calibrate as calibrate_lake

_TASKS_FOR_A_CLUSTER = 32
_RETRY_DELAYS_SECONDS = [1.0, 10.0]
_MOST_TABLE_ROWS = 100


class SourcesFailedError(RooflakeError):
    """Some files could not be read, and had not failed so before. The others landed."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        paths = self.summary.newly_failed
        return f"{len(paths)} newly failed: {paths[0]}: {self.summary.failed[paths[0]]}"


@flow(name="rooflake-ingest", persist_result=False)
def ingest(
    request: Request, scheduler: str | None = None, calibrate: bool = False, run_lock: bool = True
) -> Summary:
    """Land `request.paths` in the lake. The run fails if a file newly cannot be read.

    `scheduler` is a Dask cluster's address. Runs with `run_lock` take turns on one lake.
    """
    steps = Steps(
        plan=_as_task("plan", plan),
        read=partial(_read_as_tasks, scheduler=scheduler),
        commit=_as_task("commit", commit),
        calibrate=_as_task("calibrate", _calibrate_stale) if calibrate else None,
    )
    with FileLock(Path(request.lake, ".schedule.lock")) if run_lock else nullcontext():
        summary = run(request, steps)
    _publish_artifacts(summary)
    if summary.newly_failed:
        raise SourcesFailedError(summary)
    return summary


def run_as_flow(request: Request, scheduler: str | None = None) -> Summary:
    """Run the flow now, on the configured Prefect server or else on one started for it."""
    check_request(request)
    with prefect_api(Path(request.lake)):
        try:
            return ingest(request, scheduler, run_lock=False)  # It may run beside scheduled runs.
        except SourcesFailedError as error:
            return error.summary


def _task(name: str, step: Callable[..., Any], **options: Any) -> Task[..., Any]:
    return Task(step, name=name, cache_policy=NO_CACHE, persist_result=False, **options)


def _as_task(name: str, step: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that runs `step` as a task of the current flow run."""
    # Without `quote`, Prefect would search every record of a plan for futures.
    return lambda *arguments: _task(name, step)(*map(quote, arguments))


def _calibrate_stale(lake: str) -> None:
    calibrate_lake(lake, only_stale=True)


def _read_attempt(read: Callable[..., ReadResult]) -> ReadResult:
    """Read a group of files, leaving a transient I/O fault to Prefect while it has retries left."""
    return read(will_retry=task_run.run_count <= len(_RETRY_DELAYS_SECONDS))


def _read_as_tasks(jobs: list[Job], lake: str, scheduler: str | None) -> Iterator[ReadResult]:
    """Submit a task for each group of jobs, and yield the results in order."""
    if not jobs:
        return
    delays = _RETRY_DELAYS_SECONDS
    task = _task("read", _read_attempt, retries=len(delays), retry_delay_seconds=delays)
    share = len(jobs) // _TASKS_FOR_A_CLUSTER + 1 if scheduler else len(jobs)
    groups = group_jobs(jobs, most_files=min(share, MOST_FILES_IN_A_GROUP))
    # Dask takes lists and dataclasses apart even inside `quote`, but leaves a partial whole.
    reads = [partial(read_files, group, lake) for group in groups]
    with _task_runner(scheduler) as runner:
        futures = [runner.submit(task, {"read": read}) for read in reads]
        while futures:
            yield futures.pop(0).result()


def _task_runner(scheduler: str | None) -> TaskRunner[Any]:
    if scheduler is None:
        return ThreadPoolTaskRunner(max_workers=THREADS)
    try:
        from distributed import Client
        from prefect_dask.task_runners import DaskTaskRunner

        Client(scheduler, timeout=10, set_as_default=False).close()  # type: ignore[no-untyped-call]
    except ImportError as error:
        raise UsageError('--scheduler needs the dask extra: pip install ".[dask]"') from error
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    return DaskTaskRunner(address=scheduler)


def _publish_artifacts(summary: Summary) -> None:
    """Publish the summary's lines as Markdown, and each table that has rows."""
    text = "\n".join(lines := summary.lines())
    fence = "```" + max(re.findall("`+", text), key=len, default="")  # No file name can close it.
    create_markdown_artifact(f"{fence}\n{text}\n{fence}", "rooflake-summary", lines[0])
    new, regressions = set(summary.newly_failed), []
    failures = [
        {"source": path, "new": path in new, "error": summary.failed[path]}
        for path in sorted(summary.failed, key=lambda path: path not in new)
    ]
    if summary.landed and not summary.dry_run:
        names = {"collections": [row["collection"] for row in summary.collections if row["files"]]}
        regressions = open_lake(summary.lake).records(sql.query("backfill/new_regressions"), names)
    tables = {"failures": failures, "regressions": regressions, "costliest-ops": summary.costliest}
    for name, rows in tables.items():
        # Prefect's UI shows a table's cells as plain text, so names need no escaping.
        if cells := [{key: _cell(row[key]) for key in row} for row in rows[:_MOST_TABLE_ROWS]]:
            create_table_artifact(cells, f"rooflake-{name}")


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return str(value)  # The UI would join nested shapes into one flat list.
    return round(value, 4) if isinstance(value, float) else value


def _is_not_expected_failure(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], RooflakeError))


# Drop the tracebacks of expected failures. A run's last log line and its state give the message.
for _logger in ("prefect.engine", "prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_logger).addFilter(_is_not_expected_failure)
