"""The reader of each format, and the choice among them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from rooflake.errors import SourceError
from rooflake.read.aiconfigurator.reader import AiconfiguratorReader
from rooflake.read.ascend.reader import KernelDetailsReader, OpSummaryReader
from rooflake.read.delimited.reader import NEVER_DELIMITED, TABLE_EXTENSION
from rooflake.read.file import InputFile
from rooflake.read.msmodeling.reader import CollectiveTableReader, PerOpTableReader
from rooflake.read.nsight.reader import DetailsPageReader, RawPageReader
from rooflake.read.reader import Reader
from rooflake.read.tenstorrent.reader import OpsReportReader

READERS: dict[str, Reader] = {
    reader.name: reader
    for reader in (
        OpSummaryReader(),
        KernelDetailsReader(),
        PerOpTableReader(),
        CollectiveTableReader(),
        AiconfiguratorReader(),
        DetailsPageReader(),
        RawPageReader(),
        OpsReportReader(),
    )
}
"""A file belongs to the first that claims it."""

_NEVER_OPENED = {".toml", ".png", ".html", ".bin", ".ncu-rep", ".tracy"}
_WORKBOOKS = {".xlsx", ".xls", ".ods"}
_NO_TABLE = "not a table"
_NO_HEADER = (
    "no line is the header of an Ascend, msmodeling, Tenstorrent, aiconfigurator or Nsight Compute "
    "table; if it is one, export it again or give its --encoding"
)
ROUTINE_SKIPS = (_NO_TABLE, _NO_HEADER)
"""Reasons to skip a file that every profile folder has, and that are only counted."""


class NotAProfileError(SourceError):
    """The file is no profile. Among other files it is skipped, which is no failure."""


@contextmanager
def open_source(path: Path, encoding: str | None = None) -> Iterator[tuple[Reader, InputFile]]:
    """Open a file and find its reader. Raises `SourceError` if it is damaged, or no profile."""
    if path.suffix.lower() in _WORKBOOKS:
        raise NotAProfileError("a workbook is not read; save the sheet as CSV")
    if path.suffix.lower() in _NEVER_OPENED:
        raise NotAProfileError(_NO_TABLE)
    with InputFile(path, encoding) as file:
        yield _reader_of(file), file


def _reader_of(file: InputFile) -> Reader:
    named_like_a_table = TABLE_EXTENSION.search(file.path.name)
    try:
        if file.first_bytes(64).startswith(b"version https://git-lfs"):
            raise SourceError("a Git LFS pointer, not the data; run `git lfs pull`")
        for reader in READERS.values():
            if reader.claims(file):
                return reader
    except SourceError as error:
        if named_like_a_table:
            raise
        raise NotAProfileError(_NO_TABLE) from error
    if not file.first_bytes(4096).strip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n"):  # Or only a BOM.
        raise NotAProfileError("the file is empty" if named_like_a_table else _NO_TABLE)
    names = "|".join(reader.file_name_pattern for reader in READERS.values())
    if named_like_a_table and re.match(names, file.path.name):
        raise SourceError(_NO_HEADER)
    raise NotAProfileError(_NO_TABLE if file.path.suffix.lower() in NEVER_DELIMITED else _NO_HEADER)


@lru_cache(maxsize=4096)
def profiler_output_root(path: Path) -> Path:
    """Return all that one profiled process wrote: a profiler's outermost folder, or the file."""
    found = (reader.profiler_folders(path) for reader in READERS.values())
    return next(filter(None, found), [path])[-1]
