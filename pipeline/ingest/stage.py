"""Read a batch of sources into segments that no manifest lists yet. Any worker can do this."""

import errno
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from rooflake.discover.labels import check_device
from rooflake.discover.survey import current_stamp, digests_of, not_landed
from rooflake.errors import SourceError
from rooflake.ingest.writer import SegmentWriter
from rooflake.lake.manifest import Segment
from rooflake.lake.store import Store
from rooflake.price.terms import Terms
from rooflake.read.batch import Batch
from rooflake.read.formats import FORMATS
from rooflake.read.recognise import NotAProfileError, recognise
from rooflake.schema.ledger import Source

_BATCH_BYTES = 80 << 20
BATCH_FILES = 400
_PASSING_FAULTS = {errno.EIO, errno.ESTALE, errno.EAGAIN, errno.EBUSY, errno.ETIMEDOUT}
_RETRY_AFTER_SECONDS = (0.2, 2.0)


@dataclass(frozen=True)
class Job:
    source: Source
    terms: Terms
    replaces: list[str]
    """Sources that hold the same run, and leave the lake when this one lands."""
    must_land: bool
    has_rows: bool
    """Whether the lake holds ops from an earlier version of the file."""


@dataclass
class Staged:
    segments: list[Segment] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    repeats: dict[str, str] = field(default_factory=dict)
    unsettled: list[str] = field(default_factory=list)
    """Files that changed while they were being read."""


def batches(jobs: Iterable[Job], most_files: int = BATCH_FILES) -> list[list[Job]]:
    """Group small sources of one format. A large source is a batch by itself."""
    result: list[list[Job]] = []
    open_batches: dict[str | None, tuple[list[Job], int]] = {}
    for job in jobs:
        batch, size = open_batches.get(job.source.format, ([], 0))
        added = job.source.size_bytes or 0
        if not batch or len(batch) == most_files or size + added > _BATCH_BYTES:
            batch, size = [], 0
            result.append(batch)
        batch.append(job)
        open_batches[job.source.format] = batch, size + added
    return result


def stage(jobs: list[Job], lake: str, on_rows: Callable[[int], None] = lambda _: None) -> Staged:
    store, staged = Store(Path(lake)), Staged()
    with store.undone_on_failure(), ThreadPoolExecutor(1) as background:
        writer = SegmentWriter(store, FORMATS[jobs[0].source.format or ""], background, on_rows)
        for job in jobs:
            source = _read_with_retries(job, writer)
            if source is None:
                staged.unsettled.append(job.source.source)
                continue
            staged.sources.append(source)
        staged.segments, facts = writer.finish()
    by_path = {job.source.source: job for job in jobs}
    for at, source in enumerate(staged.sources):
        job = by_path[source.source]
        if source.source_id is not None:
            source = staged.sources[at] = _unless_empty(
                replace(source, **facts[source.source_id]), job
            )
        if source.has_ops:
            staged.repeats |= dict.fromkeys(job.replaces, source.source)
    return staged


def _unless_empty(source: Source, job: Job) -> Source:
    """A file without ops lands with its rejected rows, but never in place of one with ops."""
    if source.has_ops:
        return source
    why = "none of its rows is a device op that can be read"
    if job.has_rows:
        return replace(job.source, status="failed", error=why)
    return replace(source, error=why)


def _read_with_retries(job: Job, writer: SegmentWriter) -> Source | None:
    """Rows of an attempt that fails have an id that never goes live, so the commit drops them."""
    waits = iter(_RETRY_AFTER_SECONDS)
    while True:
        reading = _Reading(job)
        for batch in reading.batches():
            writer.add(batch, reading.source_id, job.terms)
        error = reading.error
        if (
            isinstance(error, OSError)
            and error.errno in _PASSING_FAULTS
            and (wait := next(waits, None))
        ):
            time.sleep(wait)
            continue
        if not isinstance(error, OSError) and current_stamp(job.source) != job.source.stamp:
            return None
        return not_landed(job.source, error, must_land=job.must_land) if error else reading.source


class _Reading:
    """One attempt at a source. It keeps faults of the file apart from faults of the lake."""

    def __init__(self, job: Job) -> None:
        self.job = job
        # Ids in order of time let parquet statistics skip the segments of other nights.
        self.source_id = time.time_ns() // 1000 << 11 | secrets.randbits(11)
        self.source = job.source
        self.error: Exception | None = None

    def batches(self) -> Iterator[Batch]:
        source, known = self.source, FORMATS[self.source.format or ""]
        rows = 0
        try:
            sheet = recognise(Path(source.source), source.encoding)[1]
            for batch in known.read(sheet):
                source = replace(source, architecture=source.architecture or batch.architecture)
                check_device(source, self.job.terms.profile)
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
                chips_share_calls=known.chips_share_calls,
                number_names=sheet.number_names,
                text_names=sheet.text_names,
            )
        except (SourceError, OSError, pl.exceptions.PolarsError) as error:
            self.error = error
