"""The steps of a backfill, in order: plan, stage, commit, summarise."""

import datetime
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rooflake.arguments import OneOrMany, listed
from rooflake.errors import UsageError
from rooflake.ingest.commit import commit
from rooflake.ingest.plan import Plan, plan
from rooflake.ingest.request import Request
from rooflake.ingest.stage import Job, Staged, batches, stage
from rooflake.ingest.summary import Summary, summarise
from rooflake.lake.lake import Location, lake_root
from rooflake.schema.ledger import Source

Stager = Callable[[list[Job], str], Iterable[Staged]]
"""Stages the jobs for a lake, and yields each batch's result as it comes."""

_LEAST_SECONDS_BETWEEN_COMMITS = 2.0


def backfill(paths: OneOrMany, lake: Location = None, **options: Any) -> Summary:
    """Land files or folder trees in a lake. `options` are the other fields of `Request`."""
    return run(request_for(paths, lake, **options))


def request_for(
    paths: OneOrMany, lake: Location = None, profiles: OneOrMany = (), **options: Any
) -> Request:
    """A request that means the same in any working directory."""
    for name in ("date", "since", "until"):
        if isinstance(options.get(name), str):
            try:
                options[name] = datetime.date.fromisoformat(options[name])
            except ValueError:
                raise UsageError(f"{name} must be a date such as 2026-03-09") from None
    if options.get("budget") is not None:
        options["budget"] = str(options["budget"])
    return Request(_absolute(paths), str(lake_root(lake)), profiles=_absolute(profiles), **options)


def _absolute(paths: OneOrMany) -> list[str]:
    return [str(Path(it).expanduser().absolute()) for it in listed(paths)]


def stage_here(
    jobs: list[Job], lake: str, on_rows: Callable[[int], None] = lambda _: None
) -> Iterator[Staged]:
    """Small files leave a core idle, so their batches go two at a time. A large one does not."""
    grouped, stopped = batches(jobs), False

    def count_unless_stopped(rows: int) -> None:
        if stopped:  # Ctrl-C reaches only the main thread.
            raise CancelledError
        on_rows(rows)

    step = partial(stage, lake=lake, on_rows=count_unless_stopped)
    with ThreadPoolExecutor(2) as threads:
        try:
            yield from threads.map(step, [it for it in grouped if len(it) > 1])
        except BaseException:
            stopped = True
            raise
    yield from map(step, [it for it in grouped if len(it) == 1])


def run(request: Request, stager: Stager = stage_here) -> Summary:
    planned = plan(request)
    if request.dry_run:
        return summarise(request.lake, planned, [it.source for it in planned.jobs], dry_run=True)
    read, repriced = _carry_out(planned, request.lake, stager)
    without_ops = {it.source for it in read if not it.has_ops}
    if any(job.replaces for job in planned.jobs if job.source.source in without_ops):
        # A file was passed over for one that turned out to be unusable.
        again = plan(replace(request, force=False))
        again.jobs = [it for it in again.jobs if it.source.source not in without_ops]
        read += _carry_out(again, request.lake, stager)[0]
    return replace(summarise(request.lake, planned, read), repriced=repriced)


def _carry_out(planned: Plan, lake: str, stager: Stager) -> tuple[list[Source], int]:
    """Commit as results arrive, so that a run which is stopped resumes where it was."""
    edits, read, repriced = planned.edits, [], 0
    due = time.monotonic() + _LEAST_SECONDS_BETWEEN_COMMITS
    for staged in stager(planned.jobs, lake):
        read += staged.sources
        planned.unsettled += staged.unsettled
        edits.sources += staged.sources
        edits.segments += staged.segments
        edits.repeats |= staged.repeats
        if len(read) < len(planned.jobs) and (began := time.monotonic()) >= due:
            repriced += commit(Path(lake), edits)
            # Spend at most a tenth of the run on commits, however large the lake is.
            now = time.monotonic()
            due = now + max(_LEAST_SECONDS_BETWEEN_COMMITS, 9 * (now - began))
    return read, repriced + commit(Path(lake), edits)
