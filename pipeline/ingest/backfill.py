"""The steps of a backfill, in order: plan, read, commit, summarise, and calibrate if asked."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from rooflake.arguments import OneOrMany
from rooflake.ingest.commit import Edits, commit
from rooflake.ingest.plan import Plan, plan
from rooflake.ingest.read import Job, ReadResult, read_here
from rooflake.ingest.request import Request, request_for
from rooflake.ingest.summary import Summary, summarise
from rooflake.lake.lake import Location
from rooflake.schema.sources import Source

_LEAST_SECONDS_BETWEEN_COMMITS = 2.0


@dataclass(frozen=True)
class Steps:
    """The function that carries out each step. The Prefect flow puts its tasks here."""

    plan: Callable[[Request], Plan] = plan
    read: Callable[[list[Job], str], Iterable[ReadResult]] = read_here
    commit: Callable[[str, Edits], tuple[int, Edits]] = commit
    calibrate: Callable[[str], None] | None = None


def backfill(paths: OneOrMany, lake: Location = None, **options: Any) -> Summary:
    """Land files or folder trees in a lake. `options` are the other fields of `Request`."""
    return run(request_for(paths, lake, **options), Steps())


def run(request: Request, steps: Steps) -> Summary:
    """Take a request through the steps, and return what they did."""
    planned = steps.plan(request)
    if request.dry_run:
        return summarise(request, planned, [job.source for job in planned.jobs], repriced=0)
    read, repriced = _read_and_commit(planned, request.lake, steps)
    without_ops = {source.source for source in read if not source.has_ops}
    if any(job.replaces for job in planned.jobs if job.source.source in without_ops):
        # A file was passed over for one that turned out to be unusable.
        again = steps.plan(replace(request, force=False))
        again.jobs = [job for job in again.jobs if job.source.source not in without_ops]
        read += _read_and_commit(again, request.lake, steps)[0]
    summary = summarise(request, planned, read, repriced)
    if steps.calibrate and (summary.landed or repriced):
        steps.calibrate(request.lake)
    return summary


def _read_and_commit(planned: Plan, lake: str, steps: Steps) -> tuple[list[Source], int]:
    """Carry out a plan. Return the sources read, and the number of others that were repriced."""
    edits, read, repriced = planned.edits, [], 0
    due = time.monotonic() + _LEAST_SECONDS_BETWEEN_COMMITS
    for result in steps.read(planned.jobs, lake):
        read += result.sources
        planned.unsettled += result.unsettled
        edits.sources += result.sources
        edits.segments += result.segments
        edits.superseded_by |= result.superseded_by
        # Commit on the way, so that a run which is stopped resumes where it was.
        if len(read) < len(planned.jobs) and (began := time.monotonic()) >= due:
            count, edits = steps.commit(lake, edits)
            repriced += count
            # Spend at most a tenth of the run on commits, however large the lake is.
            now = time.monotonic()
            due = now + max(_LEAST_SECONDS_BETWEEN_COMMITS, 9 * (now - began))
    return read, repriced + steps.commit(lake, edits)[0]
