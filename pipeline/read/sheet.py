"""An input table with a known header: the one path by which every reader gets its cells."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from rooflake.errors import SourceError
from rooflake.read import limits
from rooflake.read.cells import (
    DTYPES,
    DecimalMark,
    Field,
    decimal_mark,
    parse_plainly,
    parse_with_care,
)
from rooflake.read.header import Header, Names, header_key
from rooflake.read.records import Layout, records
from rooflake.read.text import line_blocks

BLOCK_BYTES = 12 << 20
_PARQUET_BLOCK_ROWS = 100_000
NO_READING = ("", "n/a", "nan", "-nan", "no data")
"""What profilers print for a hardware counter that they could not read."""


@dataclass
class Sheet:
    path: Path
    header: Header
    encoding: str | None = None
    is_parquet: bool = False
    number_names: list[str] = field(default_factory=list)
    """The vendor's names for the columns `number_0`, `number_1`, ... of the rows."""
    text_names: list[str] = field(default_factory=list)
    """The same for `text_0`, `text_1`, ..."""
    decimal_mark: DecimalMark | None = None

    @property
    def names(self) -> Names:
        return Names.of(self.header.names)

    def position(self, *names: str) -> int | None:
        """Where the first of `names` that the header has stands in it."""
        keys = self.header.keys
        for name in names:
            if keys.count(header_key(name)) > 1:
                raise SourceError(f"line {self.header.line}: two columns are named '{name}'")
            if header_key(name) in keys:
                return keys.index(header_key(name))
        return None

    def refuse_other_units(self, names: Sequence[str]) -> None:
        """An optional column under another unit must not pass for one that is absent."""
        stems = {header_key(it).partition("(")[0] for it in names}
        for title in () if self.names.has_any(*names) else self.header.names:
            if re.split(r"[(\[]", header_key(title))[0] in stems:
                raise SourceError(
                    f"line {self.header.line}: '{title}' is not read; give it as '{names[0]}'"
                )

    def first_cell(self, *names: str) -> str | None:
        """A cell of the first row, for a look at a file that is not being read yet."""
        at, row = self.position(*names), self.header.first_row
        return row[at] if at is not None and at < len(row) else None

    def blocks(
        self, fields: Mapping[str, Field], *, counters: str = "$^", fewest_fields: int | None = None
    ) -> Iterator[pl.DataFrame]:
        """Yield the rows, a bounded number at a time.

        Each frame has `line`, `reason` and `detail`, and a typed column for each of `fields`.
        Every other column is kept too: as `number_<i>` if the pattern `counters` is found in its
        `header_key`, else as `text_<i>`.
        """
        width = len(self.header.names)
        if width > limits.COLUMNS:
            raise SourceError(
                f"line {self.header.line} has {width:,} columns; the limit is {limits.COLUMNS:,}"
            )
        layout = Layout(self.header.delimiter, width, fewest_fields or width)
        cells, numbers = self._map_columns(fields, counters, layout)
        absent = [
            pl.lit(None, DTYPES[it.kind]).alias(name)
            for name, it in fields.items()
            if name not in cells
        ]
        used = [pl.col(cell).alias(name) for name, cell in cells.items()]
        malformed = pl.when(pl.col("detail").is_not_null()).then(pl.lit("malformed"))
        for frame in self._records(layout):
            if frame.is_empty():
                continue
            frame = frame.select(*used, "line", "detail", *absent, reason=malformed)
            yield self._with_numbers(frame, numbers) if numbers else frame

    def _with_numbers(self, frame: pl.DataFrame, numbers: dict[str, Field]) -> pl.DataFrame:
        parsed, unclear = parse_plainly(frame, numbers)
        # Between commas, numbers that all parse as they stand can be read in no other way.
        if self.decimal_mark is None and (unclear or self.header.delimiter != ","):
            whole = [name for name, it in numbers.items() if it.kind == "integer"]
            self.decimal_mark = decimal_mark(frame[list(numbers)], self.header.delimiter, whole)
        if self.decimal_mark == ",":
            unclear = list(numbers)
        frame = frame.with_columns(it for it in parsed if it.name not in unclear)
        for name in unclear:
            frame = parse_with_care(frame, name, numbers[name], self.decimal_mark or ".")
        return frame

    def _map_columns(
        self, fields: Mapping[str, Field], counters: str, layout: Layout
    ) -> tuple[dict[str, str], dict[str, Field]]:
        """Return the cell that feeds each column, and the columns that hold numbers."""
        unused = dict(zip(layout.cells, self.header.names, strict=True))
        cells, numbers = {}, {}
        for name, it in fields.items():
            at = self.position(*it.names)
            if at is None and (it.required or it.filled):
                names = " or ".join(f"'{name}'" for name in it.names)
                raise SourceError(
                    f"line {self.header.line}: no column is named {names}; export the file again"
                )
            if at is not None:
                cells[name] = layout.cells[at]
                unused.pop(cells[name], None)
                if it.kind != "text":
                    numbers[name] = replace(it, names=[self.header.names[at]])
        self.number_names, self.text_names = [], []
        for cell, title in unused.items():
            if re.search(counters, header_key(title)):
                name = f"number_{len(self.number_names)}"
                cells[name], numbers[name] = cell, Field("number", [title], missing=NO_READING)
                self.number_names.append(title)
            elif title:
                cells[f"text_{len(self.text_names)}"] = cell
                self.text_names.append(title)
        return cells, numbers

    def _records(self, layout: Layout) -> Iterator[pl.DataFrame]:
        if not self.is_parquet:
            blocks = line_blocks(self.path, self.encoding, BLOCK_BYTES)
            frames = records(blocks, layout, self.header.line)
            yield from _one_ahead(frames) if self.path.stat().st_size > BLOCK_BYTES else frames
            return
        # Parquet rows are numbered as the lines of the same table in CSV would be.
        rows = pl.scan_parquet(self.path, glob=False).select(
            *(pl.nth(at).cast(pl.String).alias(cell) for at, cell in enumerate(layout.cells)),
            line=pl.int_range(pl.len()) + 2,
            detail=pl.lit(None, pl.String),
        )
        self.decimal_mark = "."
        try:
            yield from rows.collect_batches(chunk_size=_PARQUET_BLOCK_ROWS)
        except pl.exceptions.PolarsError as error:
            raise SourceError(f"the parquet data cannot be read: {error}") from error


def _one_ahead(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Split the next block on another core while the reader works on this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, frames, None)
        while (frame := coming.result()) is not None:
            coming = thread.submit(next, frames, None)
            yield frame
