"""Collect readers' batches into segments, and write one while the next is being read."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import polars as pl

from rooflake.ingest.assemble import assemble
from rooflake.ingest.derive import price_segments, worth_pricing
from rooflake.ingest.timeline import lanes_of, timelines
from rooflake.lake.manifest import Segment
from rooflake.lake.segments import MOST_ROWS, write_segment
from rooflake.lake.store import Store
from rooflake.price.terms import Terms
from rooflake.read.batch import Batch
from rooflake.read.format import Format
from rooflake.schema.observations import ROWS

_MOST_CELLS = MOST_ROWS * 50


class SegmentWriter:
    """`background` must run one task at a time, in order."""

    def __init__(
        self, store: Store, format: Format, background: Executor, on_rows: Callable[[int], None]
    ) -> None:
        self._store, self._format = store, format
        self._background, self._on_rows = background, on_rows
        self._terms: dict[int, Terms] = {}
        self._batches: list[tuple[int, Batch]] = []
        self._rows = self._width = 0
        self._pending: Future[Any] | None = None
        self._lanes: list[tuple[str, pl.DataFrame]] = []
        self._unpriced: list[Segment] = []
        self._priced: list[Segment] = []

    def add(self, batch: Batch, source_id: int, terms: Terms) -> None:
        self._batches.append((source_id, batch))
        self._terms[source_id] = terms
        self._rows += batch.rows.height
        self._width = max(self._width, batch.rows.width)
        self._on_rows(batch.rows.height)
        if self._rows + batch.rows.height > MOST_ROWS or self._rows * self._width > _MOST_CELLS:
            self._flush()

    def finish(self) -> tuple[list[Segment], dict[int, dict[str, Any]]]:
        """Return the segments, and the facts about each source that take all of its rows."""
        self._flush()
        self._then(self._price)
        facts = timelines(self._store, self._lanes)
        self._wait()
        return self._priced, facts

    def _wait(self) -> None:
        if self._pending:
            self._pending.result()

    def _then(self, step: Callable[..., None], *arguments: Any) -> None:
        self._wait()
        self._pending = self._background.submit(step, *arguments)

    def _flush(self) -> None:
        batches, self._batches, self._rows, self._width = self._batches, [], 0, 0
        if batches and self._pending and not self._pending.done():
            # Pricing a shape grid takes longer than reading it, so this thread lends a hand.
            self._then(self._queue, self._write(batches))
        elif batches:
            self._then(lambda: self._queue(self._write(batches)))

    def _write(self, batches: list[tuple[int, Batch]]) -> Segment:
        sources = dict.fromkeys(source_id for source_id, _ in batches)
        rows, descriptions = assemble(batches, self._format)
        batches.clear()
        segment = write_segment(self._store, self._format.name, rows, descriptions, sources)
        self._lanes.append((segment.files[ROWS.name], lanes_of(rows)))
        return segment

    def _queue(self, segment: Segment) -> None:
        self._unpriced.append(segment)
        if worth_pricing(self._unpriced):
            self._price()

    def _price(self) -> None:
        self._priced += price_segments(self._store, self._unpriced, self._terms)
        self._unpriced = []
