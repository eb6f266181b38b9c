"""What an input format provides."""

import datetime
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from rooflake.read.batch import Batch
from rooflake.read.header import Names
from rooflake.read.sheet import Sheet


@dataclass(frozen=True)
class Capture:
    """What a file's first row and sidecars say about the capture that it is part of."""

    rank: int | None = None
    started_ns: int | None = None
    version: str | None = None
    date: datetime.date | None = None


@dataclass(frozen=True)
class Format:
    name: str
    kind: Literal["trace", "table"]
    vendor: str
    """Spelt as device profiles spell it."""
    claims: Callable[[Names], bool]
    """Whether a header is this format's. A claimed file that lacks a column fails by name."""
    read: Callable[[Sheet], Iterator[Batch]]
    describe: Callable[[pl.DataFrame], pl.DataFrame] = lambda it: it
    """The last step for descriptions. It runs once for many files, so each row stands alone."""
    inspect: Callable[[Sheet], Capture] = lambda _: Capture()
    sidecars: Callable[[Path], list[Path]] = lambda _: []
    """The other files that a source's rows depend on."""
    file_name: str = "$^"
    """A pattern for the names that the profiler gives. Such a file is never silently skipped."""
    stands_alone: bool = False
    """Whether one file is a whole capture, so that it is its own collection."""
    chips_share_calls: bool = False
    """Whether the ranks in a file are chips that run each call together."""
    repeats: str | None = None
    """A format that holds the same run, and is preferred where both are present."""
