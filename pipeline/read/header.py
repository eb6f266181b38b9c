"""Find the header line of a text table, below any titles and program output."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

DELIMITERS = (",", ";", "\t", "|")


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    """A column name with letter case, spaces and underscores taken out."""
    name = unicodedata.normalize("NFKC", name)
    return re.sub(r"[\s_\ufeff\"]+", "", name).casefold().replace("\u03bc", "u")


class Names(frozenset[str]):
    """The column names of a header, compared as `header_key` spells them."""

    def has(self, *names: str) -> bool:
        return all(header_key(name) in self for name in names)

    def has_any(self, *names: str) -> bool:
        return any(header_key(name) in self for name in names)

    @classmethod
    def of(cls, names: Iterable[str]) -> "Names":
        return cls(map(header_key, names))


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    line: int = 1
    delimiter: str = ","
    first_row: tuple[str, ...] = ()

    @cached_property
    def keys(self) -> list[str]:
        return [header_key(name) for name in self.names]


def find_header(text: str, is_header: Callable[[Names], bool]) -> Header | None:
    """Return the first line of `text` that `is_header` accepts, under any delimiter."""
    lines = text.removeprefix("\ufeff").split("\n")
    for index, line in enumerate(lines):
        for delimiter in DELIMITERS:
            if delimiter not in line:
                continue
            names = _split(line, delimiter)
            if is_header(Names.of(names)):
                while not names[-1]:
                    names.pop()
                below = (it for it in lines[index + 1 :] if it.strip(f'{delimiter}" \t'))
                first_row = _split(next(below, ""), delimiter)
                return Header(tuple(names), index + 1, delimiter, tuple(first_row))
    return None


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # A field of over 128 KiB is in no header.
        return []
    return [cell.strip() for cell in cells]
