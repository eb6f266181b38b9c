"""Read groups of files into segments that no manifest lists yet. Any worker can do this."""

import errno
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import polars as pl

from rooflake.discover.files import current_stamp, digests_of, reader_of, with_error
from rooflake.discover.labels import check_device
from rooflake.errors import SourceError
from rooflake.ingest.pricing import PricingInputs
from rooflake.ingest.writer import SegmentWriter
from rooflake.lake.manifest import Segment
from rooflake.lake.store import Store
from rooflake.read.batch import Batch
from rooflake.read.file import InputFile
from rooflake.read.readers import NotAProfileError
from rooflake.schema.sources import Source
from rooflake.speedups import BackgroundThread, map_on_threads

MOST_FILES_IN_A_GROUP = 400
_MOST_BYTES_IN_A_GROUP = 80 << 20
_TRANSIENT_FAULTS = {errno.EIO, errno.ESTALE, errno.EAGAIN, errno.EBUSY, errno.ETIMEDOUT}

OnRows = Callable[[int], None]


@dataclass(frozen=True)
class Job:
    """One file to read."""

    source: Source
    pricing: PricingInputs
    replaces: list[str]
    """Sources that hold the same run, and leave the lake when this one lands."""
    must_land: bool
    had_ops: bool
    """Whether the lake holds ops from an earlier version of the file."""


@dataclass
class ReadResult:
    """What reading one group of jobs leaves for the commit."""

    segments: list[Segment] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    superseded_by: dict[str, str] = field(default_factory=dict)
    """For each source that a job replaces, the path of that job's file."""
    unsettled: list[str] = field(default_factory=list)
    """Files that changed while they were being read."""


def group_jobs(jobs: Iterable[Job], most_files: int = MOST_FILES_IN_A_GROUP) -> list[list[Job]]:
    """Group small files of one format. A large file is a group by itself."""
    groups: list[list[Job]] = []
    filling: dict[str | None, tuple[list[Job], int]] = {}
    for job in jobs:
        group, size = filling.get(job.source.format, ([], 0))
        added = job.source.size_bytes or 0
        if not group or len(group) == most_files or size + added > _MOST_BYTES_IN_A_GROUP:
            group, size = [], 0
            groups.append(group)
        group.append(job)
        filling[job.source.format] = group, size + added
    return groups


def read_here(jobs: list[Job], lake: str, on_rows: OnRows = lambda _: None) -> Iterator[ReadResult]:
    """Read the jobs in this process, and yield each group's result."""
    groups, stop = group_jobs(jobs), threading.Event()

    def count_unless_stopped(rows: int) -> None:
        if stop.is_set():
            raise CancelledError
        on_rows(rows)

    read = partial(read_files, lake=lake, on_rows=count_unless_stopped)
    yield from map_on_threads(read, [group for group in groups if len(group) > 1], stop)
    # A large file keeps every core busy by itself.
    yield from map(read, [group for group in groups if len(group) == 1])


def read_files(
    jobs: list[Job], lake: str, on_rows: OnRows = lambda _: None, *, will_retry: bool = False
) -> ReadResult:
    """Read files of one format. One that cannot be read is recorded so, and the others land.

    If the caller `will_retry`, a transient I/O fault raises `SourceError` instead.
    """
    store, result, readings = Store(Path(lake)), ReadResult(), []
    with store.undone_on_failure(), BackgroundThread() as background:
        writer = SegmentWriter(store, reader_of(jobs[0].source), background)
        for job in jobs:
            reading = _Reading(job)
            for batch in reading.batches():
                on_rows(batch.rows.height)
                writer.add(batch, reading.source_id, job.pricing)
            error = reading.error
            if will_retry and isinstance(error, OSError) and error.errno in _TRANSIENT_FAULTS:
                raise SourceError(f"{job.source.source}: {error}") from error
            if isinstance(error, OSError) or current_stamp(job.source) == job.source.stamp:
                readings.append(reading)
            else:
                result.unsettled.append(job.source.source)
        result.segments, totals = writer.finish()
    for reading in readings:
        job, source = reading.job, reading.source
        if reading.error:  # No record has the id of the rows it wrote, so the commit drops them.
            source = with_error(job.source, reading.error, must_land=job.must_land)
        elif (source := replace(source, **totals[reading.source_id])).has_ops:
            result.superseded_by |= dict.fromkeys(job.replaces, source.source)
        else:  # A file without ops lands with its rejected rows, but never in place of ops.
            source = replace(job.source, status="failed") if job.had_ops else source
            source = replace(source, error="none of its rows is a device op that can be read")
        result.sources.append(source)
    return result


class _Reading:
    """One pass over a file. It catches the file's faults, and not those of the lake's writer."""

    def __init__(self, job: Job) -> None:
        self.job, self.source = job, job.source
        # Ids in order of time let parquet statistics skip the segments of other nights.
        self.source_id = time.time_ns() // 1000 << 11 | secrets.randbits(11)
        self.error: Exception | None = None

    def batches(self) -> Iterator[Batch]:
        """Yield the file's rows, and then set either `source` or `error`."""
        source, reader, rows = self.source, reader_of(self.source), 0
        try:
            with InputFile(Path(source.source), source.encoding) as file:
                for batch in reader.read(file):
                    source = replace(source, architecture=source.architecture or batch.architecture)
                    check_device(source, self.job.pricing.device)
                    rows += batch.rows.height
                    yield batch
            if not rows:
                raise NotAProfileError("the file has a header and no rows")
            self.source = replace(
                source,
                source_id=self.source_id,
                **digests_of(source),
                attempt=None,
                rows_read=rows,
                chips_share_calls=reader.chips_share_calls,
                number_names=list(batch.number_names),
                text_names=list(batch.text_names),
            )
        except (SourceError, OSError, pl.exceptions.PolarsError) as error:
            self.error = error
