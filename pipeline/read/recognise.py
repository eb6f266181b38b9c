"""Tell a file's format from its header."""

import re
from contextlib import closing
from pathlib import Path

import polars as pl

from rooflake.errors import SourceError
from rooflake.read import limits
from rooflake.read.format import Format
from rooflake.read.formats import FORMATS
from rooflake.read.header import Header, Names, find_header
from rooflake.read.names import TABLE_EXTENSION
from rooflake.read.sheet import Sheet
from rooflake.read.text import line_blocks

_FIRST_LOOK_BYTES = 16 << 10
_NEVER_A_TABLE = {".json", ".db", ".toml", ".png", ".html", ".bin", ".ncu-rep", ".tracy"}
_WORKBOOK = {".xlsx", ".xls", ".ods"}
_NO_TABLE = "not a table"
_NO_HEADER = (
    "no line is the header of an Ascend, msmodeling, Tenstorrent, aiconfigurator or Nsight Compute "
    "table; if it is one, export it again or give its --encoding"
)
ROUTINE = (_NO_TABLE, _NO_HEADER)
"""Reasons to skip a file that every profile folder has, and that are only counted."""


class NotAProfileError(SourceError):
    """The file is no profile. Among other files it is skipped, which is no failure."""


def recognise(path: Path, encoding: str | None = None) -> tuple[Format, Sheet]:
    """Open a source. Raises `SourceError` if the file is damaged, or is none."""
    suffix = path.suffix.lower()
    if suffix in _WORKBOOK:
        raise NotAProfileError("a workbook is not read; save the sheet as CSV")
    if suffix in _NEVER_A_TABLE:
        raise NotAProfileError(_NO_TABLE)
    with path.open("rb") as file:
        start = file.read(64)
    if not start and not TABLE_EXTENSION.search(path.name):
        raise NotAProfileError(_NO_TABLE)
    is_parquet = start.startswith(b"PAR1")
    try:
        if start.startswith(b"version https://git-lfs"):
            raise SourceError("a Git LFS pointer, not the data; run `git lfs pull`")
        header = _parquet_header(path) if is_parquet else _text_header(path, encoding)
    except SourceError as error:
        if TABLE_EXTENSION.search(path.name):
            raise
        raise NotAProfileError(_NO_TABLE) from error
    if header and (known := _format_of(Names.of(header.names))):
        return known, Sheet(path, header, encoding, is_parquet)
    unknown = SourceError if _named_like_a_profile(path) else NotAProfileError
    raise unknown(_NO_HEADER)


def _named_like_a_profile(path: Path) -> bool:
    return bool(TABLE_EXTENSION.search(path.name)) and any(
        re.match(it.file_name, path.name) for it in FORMATS.values()
    )


def _format_of(names: Names) -> Format | None:
    return next((it for it in FORMATS.values() if it.claims(names)), None)


def _text_header(path: Path, encoding: str | None) -> Header | None:
    for size in (_FIRST_LOOK_BYTES, limits.PREAMBLE_BYTES):
        with closing(line_blocks(path, encoding, size)) as blocks:
            head = (next(blocks) + next(blocks, b"")).decode()
        if not head.strip("\ufeff \n\t") and (len(head) < size > path.stat().st_size):
            raise NotAProfileError("the file is empty")
        header = find_header(head, lambda names: _format_of(names) is not None)
        # Only a log has pages of output above its table, and its first line has few commas.
        if header or len(head) < size or "\0" in head or head.partition("\n")[0].count(",") > 3:
            break
    return header


def _parquet_header(path: Path) -> Header:
    try:
        first = pl.read_parquet(path, n_rows=1, glob=False)
    except pl.exceptions.PolarsError as error:
        raise SourceError(f"the parquet data cannot be read: {error}") from error
    cells = first.row(0) if first.height else ()
    return Header(tuple(first.columns), first_row=tuple(map(str, cells)))
