"""What a reader of one input format provides."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from rooflake.read.batch import Batch
from rooflake.read.file import InputFile
from rooflake.work.op_table import OpTable


@dataclass(frozen=True)
class Capture:
    """What a file's first row and sidecars say about the profiling run that wrote it."""

    rank: int | None = None
    started_ns: int | None = None
    version: str | None = None
    date: datetime.date | None = None


class Reader(ABC):
    """A subclass sets the first three attributes, and writes `claims` and `read`."""

    name: str
    """The format's name in the `sources` view."""
    kind: Literal["trace", "table"]
    """A trace lists the calls of a run. A table lists benchmarked shapes."""
    vendor: str
    """Spelt as device profiles spell it."""
    op_table = OpTable()
    """The models of its op types."""
    file_name_pattern = "$^"
    """A pattern for the names that the profiler gives. Such a file is never silently skipped."""
    folder_name_pattern = "$^"
    """A pattern for the folders that the profiler makes, whose names are no workload's."""
    is_whole_run = False
    """Whether one file holds all ranks of a run, and so is a collection by itself."""
    chips_share_calls = False
    """Whether the ranks in a file are chips that run each call together."""
    preferred_format: str | None = None
    """Another format that holds the same run, and counts instead where both are present."""

    @abstractmethod
    def claims(self, file: InputFile) -> bool:
        """Return whether the file's first bytes show it to be of this format."""

    @abstractmethod
    def read(self, file: InputFile) -> Iterator[Batch]:
        """Yield all rows, a bounded number at a time. Raise `SourceError` to fail the file."""

    def inspect(self, file: InputFile) -> Capture:
        """Return what can be told about the run without reading the whole file."""
        return Capture()

    def finish_descriptions(self, descriptions: pl.DataFrame) -> pl.DataFrame:
        """Do the row-by-row work on descriptions that is quicker for many files at once."""
        return descriptions

    def sidecars(self, path: Path) -> list[Path]:
        """Return the other files that this one's rows depend on."""
        return []

    def profiler_folders(self, path: Path) -> list[Path]:
        """Return the profiler's own folders above `path`, innermost first."""
        return []

    def unsliced_path(self, path: Path) -> Path:
        """Return a path that is equal for all the files into which one table was cut."""
        return path

    def name_has_export_time(self, path: Path) -> bool:
        """Return whether the date in the file's name is the profiler's, and not the user's."""
        return False
