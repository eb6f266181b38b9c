"""Find the header of a table, below any titles and program output."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.delimited.text import utf8_pieces
from rooflake.read.file import InputFile

_DELIMITERS = (",", ";", "\t", "|")
_FIRST_LOOK_BYTES = 32 << 10
_MOST_PREAMBLE_BYTES = 4 << 20


@lru_cache(maxsize=4096)
def header_key(title: str) -> str:
    """Return a column's title with letter case, spaces and underscores taken out."""
    title = unicodedata.normalize("NFKC", title)
    return re.sub(r"[\s_\ufeff\"]+", "", title).casefold().replace("\u03bc", "u")


class Names(frozenset[str]):
    """The column titles of a header, compared as `header_key` spells them."""

    def has(self, *titles: str) -> bool:
        return all(header_key(title) in self for title in titles)

    def has_any(self, *titles: str) -> bool:
        return any(header_key(title) in self for title in titles)

    @classmethod
    def of(cls, titles: Iterable[str]) -> Names:
        return cls(map(header_key, titles))


@dataclass(frozen=True)
class Header:
    titles: tuple[str, ...]
    first_row: tuple[str, ...]
    line: int = 1
    delimiter: str = ","
    is_parquet: bool = False

    @cached_property
    def keys(self) -> list[str]:
        return list(map(header_key, self.titles))

    @cached_property
    def names(self) -> Names:
        return Names(self.keys)


def find_header(file: InputFile, is_header: Callable[[Names], bool]) -> Header | None:
    """Return a parquet file's columns, or the first line of text that `is_header` accepts."""
    if file.first_bytes(4) == b"PAR1":
        try:
            first = pl.read_parquet(file.path, n_rows=1, glob=False)
        except pl.exceptions.PolarsError as error:
            raise SourceError(f"the parquet data cannot be read: {error}") from error
        cells = tuple(map(str, first.row(0))) if first.height else ()
        return Header(tuple(first.columns), cells, is_parquet=True)
    for size in (_FIRST_LOOK_BYTES, _MOST_PREAMBLE_BYTES):
        head = file.first_bytes(size)
        try:  # A profile in another encoding is still claimed, so that reading it names the cause.
            text = b"".join(utf8_pieces([head], file.encoding, "replace")).decode()
        except UnicodeError as error:
            raise SourceError(f"it is not {file.encoding} text ({error})") from error
        is_whole_file = len(head) < size
        lines = text.split("\n") if is_whole_file else text.split("\n")[:-1]
        header = _first_header(lines, is_header)
        # Only a log has pages of output above its table, and its first line has few commas.
        may_be_a_log = "\0" not in text and "".join(lines[:1]).count(",") <= 3
        if is_whole_file or (header.first_row if header else not may_be_a_log):
            break
    return header


def _first_header(lines: list[str], is_header: Callable[[Names], bool]) -> Header | None:
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            if delimiter in line and is_header(Names.of(titles := _split(line, delimiter))):
                while not titles[-1]:
                    titles.pop()
                rows = (row for row in lines[number:] if row.strip(f'{delimiter}" \t'))
                first_row = _split(next(rows, ""), delimiter)
                return Header(tuple(titles), tuple(first_row), number, delimiter)
    return None


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # A field of over 128 KiB is in no header.
        return []
    return [cell.strip() for cell in cells]
