"""Collect readers' batches into segments, and write and price each while the next is read."""

from typing import Any

import polars as pl

from rooflake.ingest.assemble import assemble
from rooflake.ingest.pricing import PricingInputs, price_segments, worth_pricing
from rooflake.ingest.totals import rank_totals, source_totals
from rooflake.lake.manifest import Segment
from rooflake.lake.segments import MOST_ROWS
from rooflake.lake.store import Store
from rooflake.read.batch import Batch
from rooflake.read.reader import Reader
from rooflake.schema.recorded import DESCRIPTIONS, ROWS
from rooflake.speedups import BackgroundThread

_MOST_CELLS = MOST_ROWS * 50


class SegmentWriter:
    """Writes the rows of one input format, in segments of about `MOST_ROWS` or fewer."""

    def __init__(self, store: Store, reader: Reader, background: BackgroundThread) -> None:
        self._store, self._reader, self._background = store, reader, background
        self._inputs: dict[int, PricingInputs] = {}
        self._batches: list[tuple[int, Batch]] = []
        self._rows = self._width = 0
        self._totals_by_file: dict[str, pl.DataFrame] = {}
        self._unpriced: list[Segment] = []
        self._priced: list[Segment] = []

    def add(self, batch: Batch, source_id: int, inputs: PricingInputs) -> None:
        self._batches.append((source_id, batch))
        self._inputs[source_id] = inputs
        self._rows += batch.rows.height
        self._width = max(self._width, batch.rows.width)
        if self._rows + batch.rows.height > MOST_ROWS or self._rows * self._width > _MOST_CELLS:
            self._flush()

    def finish(self) -> tuple[list[Segment], dict[int, dict[str, Any]]]:
        """Return the priced segments, and each source's totals by its id."""
        self._flush()
        self._background.start(self._price)
        totals = source_totals(self._store, self._totals_by_file)
        self._background.wait()
        return self._priced, totals

    def _flush(self) -> None:
        batches, self._batches, self._rows, self._width = self._batches, [], 0, 0
        if batches and self._background.is_busy:
            # Pricing a grid of shapes takes longer than reading it, so this thread does the write.
            segment = self._write(batches)
            self._background.start(lambda: self._price_when_worthwhile(segment))
        elif batches:
            self._background.start(lambda: self._price_when_worthwhile(self._write(batches)))

    def _price_when_worthwhile(self, segment: Segment) -> None:
        self._unpriced.append(segment)
        if worth_pricing(self._unpriced):
            self._price()

    def _write(self, batches: list[tuple[int, Batch]]) -> Segment:
        unpriced = {str(source_id): "" for source_id, _ in batches}
        rows, descriptions = assemble(batches, self._reader)
        batches.clear()  # Frees their memory before the files are encoded.
        tables = {ROWS: rows, DESCRIPTIONS: descriptions}
        files = {table.name: self._store.write(table, frame) for table, frame in tables.items()}
        self._totals_by_file[files[ROWS.name]] = rank_totals(rows)
        return Segment(self._reader.name, rows.height, descriptions.height, files, unpriced, [])

    def _price(self) -> None:
        self._priced += price_segments(self._store, self._unpriced, self._inputs)
        self._unpriced = []
