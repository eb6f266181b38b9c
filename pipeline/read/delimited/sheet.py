"""A table with a known header, from which a reader takes the columns that it needs, typed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.delimited.cells import (
    DTYPES,
    DecimalMark,
    Field,
    decimal_mark,
    parse_any_spelling,
    parse_plain_numbers,
)
from rooflake.read.delimited.header import Header, Names, header_key
from rooflake.read.delimited.records import FAULT_COLUMNS, Layout, records
from rooflake.read.delimited.text import line_blocks
from rooflake.read.file import InputFile
from rooflake.speedups import one_ahead

BLOCK_BYTES = 12 << 20
NO_READING = ("", "n/a", "nan", "-nan", "no data")
"""What profilers print for a hardware counter that they could not read."""
_PARQUET_BLOCK_ROWS = 100_000
_MOST_COLUMNS = 10_000


@dataclass
class Sheet:
    file: InputFile
    header: Header
    allows_trailing_separators: bool = False
    number_names: list[str] = field(default_factory=list)
    """The vendor's titles for the columns `number_0`, `number_1`, ... of the rows."""
    text_names: list[str] = field(default_factory=list)
    """The same for `text_0`, `text_1`, ..."""
    decimal_mark: DecimalMark | None = None

    def position(self, *titles: str) -> int | None:
        """Return the position in the header of the first of `titles` that it has."""
        keys = self.header.keys
        for title in titles:
            if keys.count(header_key(title)) > 1:
                raise SourceError(f"line {self.header.line}: two columns are named '{title}'")
            if header_key(title) in keys:
                return keys.index(header_key(title))
        return None

    def refuse_lookalikes(self, *titles: str) -> None:
        """Fail if an optional column is there only misspelt, or in another unit."""
        keys = list(map(header_key, titles))
        stems = {key.partition("(")[0] for key in keys}
        for title in () if self.header.names.has_any(*titles) else self.header.titles:
            key = header_key(title)
            if re.split(r"[(\[]", key)[0] in stems or get_close_matches(key, keys, cutoff=0.9):
                raise SourceError(
                    f"line {self.header.line}: '{title}' is not read; give it as '{titles[0]}'"
                )

    def first_cell(self, *titles: str) -> str | None:
        """Return a cell of the first row, for a look at a file that is not being read yet."""
        position, row = self.position(*titles), self.header.first_row
        return row[position] if position is not None and position < len(row) else None

    def texts(self) -> dict[str, pl.Expr]:
        """Return the vendor's other text columns in the blocks, by their titles."""
        return {title: pl.col(f"text_{index}") for index, title in enumerate(self.text_names)}

    def blocks(
        self,
        fields: Mapping[str, Field],
        *,
        counters: str = "$^",
        used_counters: Sequence[str] = (),
        fewest_fields: int | None = None,
        raw_lines: bool = False,
    ) -> Iterator[pl.DataFrame]:
        """Yield the rows, a bounded number at a time.

        Each frame has `line`, `rule` and `detail`, and a typed column for each of `fields`.
        Every other column is kept too: as `number_<i>` if the pattern `counters` is found in its
        `header_key`, else as `text_<i>`. An unreadable counter is NULL, but one of `used_counters`
        rejects its row. `raw_lines` adds `raw_line`, the text of each line that is no record.
        """
        width = len(self.header.titles)
        if width > _MOST_COLUMNS:
            raise SourceError(
                f"line {self.header.line} has {width:,} columns; the limit is {_MOST_COLUMNS:,}"
            )
        pads_freely = self.allows_trailing_separators or fewest_fields not in (None, width)
        layout = Layout(self.header.delimiter, width, fewest_fields or width, pads_freely)
        cells, numbers = self._map_columns(fields, counters, Names.of(used_counters), layout)
        columns = {name: pl.lit(None, DTYPES[wanted.kind]) for name, wanted in fields.items()}
        columns |= {name: pl.col(cell) for name, cell in cells.items()}
        for frame in self._records(layout):
            if frame.height:
                frame = frame.select("line", "rule", "detail", *["raw_line"] * raw_lines, **columns)
                yield self._with_numbers(frame, numbers) if numbers else frame

    def _with_numbers(self, frame: pl.DataFrame, numbers: dict[str, Field]) -> pl.DataFrame:
        parsed, unclear = parse_plain_numbers(frame, numbers)
        # Between commas, numbers that all parse as they stand can be read in no other way.
        if self.decimal_mark is None and (unclear or self.header.delimiter != ","):
            whole = [name for name, wanted in numbers.items() if wanted.kind == "integer"]
            self.decimal_mark = decimal_mark(frame[list(numbers)], self.header.delimiter, whole)
        if self.decimal_mark == ",":
            unclear = list(numbers)
        frame = frame.with_columns(column for column in parsed if column.name not in unclear)
        for name in unclear:
            frame = parse_any_spelling(frame, name, numbers[name], self.decimal_mark or ".")
        return frame

    def _map_columns(
        self, fields: Mapping[str, Field], counters: str, used_counters: Names, layout: Layout
    ) -> tuple[dict[str, str], dict[str, Field]]:
        """Return the cell that feeds each column, and the columns that hold numbers."""
        others = dict(zip(layout.cells, self.header.titles, strict=True))
        cells, numbers = {}, {}
        for name, wanted in fields.items():
            position = self.position(*wanted.titles)
            if position is not None:
                cells[name] = layout.cells[position]
                others.pop(cells[name], None)
                if wanted.kind != "text":
                    numbers[name] = replace(wanted, titles=[self.header.titles[position]])
            elif wanted.required or wanted.value_required:
                titles = " or ".join(f"'{title}'" for title in wanted.titles)
                raise SourceError(
                    f"line {self.header.line}: no column is named {titles}; export the file again"
                )
        self.number_names, self.text_names = [], []
        for cell, title in others.items():
            if re.search(counters, header_key(title)):
                name, used = f"number_{len(self.number_names)}", used_counters.has(title)
                numbers[name] = Field("number", [title], missing=NO_READING, rejects=used)
                cells[name] = cell
                self.number_names.append(title)
            elif title:
                cells[f"text_{len(self.text_names)}"] = cell
                self.text_names.append(title)
        return cells, numbers

    def _records(self, layout: Layout) -> Iterator[pl.DataFrame]:
        if not self.header.is_parquet:
            frames = records(line_blocks(self.file, BLOCK_BYTES), layout, self.header.line)
            yield from one_ahead(frames) if self.file.path.stat().st_size > BLOCK_BYTES else frames
            return
        rows = pl.scan_parquet(self.file.path, glob=False).select(
            *(pl.nth(index).cast(pl.String).alias(cell) for index, cell in enumerate(layout.cells)),
            # Parquet rows are numbered as the lines of the same table in CSV would be.
            line=pl.int_range(pl.len()) + 2,
            **dict.fromkeys(FAULT_COLUMNS, pl.lit(None, pl.String)),
        )
        self.decimal_mark = "."
        try:
            yield from rows.collect_batches(chunk_size=_PARQUET_BLOCK_ROWS)
        except pl.exceptions.PolarsError as error:
            raise SourceError(f"the parquet data cannot be read: {error}") from error
