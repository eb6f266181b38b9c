"""The base of the readers whose files are tables with a header: CSV and its kin, or parquet."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

from rooflake.errors import SourceError
from rooflake.read.batch import Batch
from rooflake.read.delimited.header import Header, Names, find_header
from rooflake.read.delimited.sheet import Sheet
from rooflake.read.file import InputFile
from rooflake.read.reader import Capture, Reader

TABLE_EXTENSION = re.compile(r"(?i)\.(csv|tsv|txt|parquet)(\.gz)?$")
NEVER_DELIMITED = {".json", ".db"}


class DelimitedReader(Reader):
    """A subclass knows its header, and reads the cells below it from a `Sheet`."""

    instances: ClassVar[list[DelimitedReader]] = []

    def __init__(self) -> None:
        self.instances.append(self)

    @abstractmethod
    def is_header(self, names: Names) -> bool:
        """Return whether these column names are this format's, even if a needed one is missing."""

    @abstractmethod
    def read_sheet(self, sheet: Sheet) -> Iterator[Batch]: ...

    def inspect_sheet(self, sheet: Sheet) -> Capture:
        return Capture()

    def claims(self, file: InputFile) -> bool:
        header = _header_of(file)
        return header is not None and self.is_header(header.names)

    def read(self, file: InputFile) -> Iterator[Batch]:
        sheet = self.sheet_of(file)
        for batch in self.read_sheet(sheet):
            yield replace(batch, number_names=sheet.number_names, text_names=sheet.text_names)

    def inspect(self, file: InputFile) -> Capture:
        return self.inspect_sheet(self.sheet_of(file))

    def sheet_of(self, file: InputFile) -> Sheet:
        if (header := _header_of(file)) is None:
            raise SourceError("it has no header")
        # People edit benchmark tables by hand. In a trace, one line that is too long is damage.
        return Sheet(file, header, allows_trailing_separators=self.kind == "table")


@lru_cache(maxsize=16)
def _header_of(file: InputFile) -> Header | None:
    """Return the first line that any delimited reader knows, so that all share one search."""
    if file.path.suffix.lower() in NEVER_DELIMITED:
        return None
    readers = DelimitedReader.instances
    return find_header(file, lambda names: any(reader.is_header(names) for reader in readers))
