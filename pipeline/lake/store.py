"""The lake's `data` folder: files that are written once, and deleted only when long unused."""

import io
import os
import re
import secrets
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import polars as pl

from rooflake.errors import LakeError, UsageError
from rooflake.lake.manifest import DATA, Manifest
from rooflake.schema.table import Table

GRACE_VARIABLE = "ROOFLAKE_GRACE_SECONDS"
DEFAULT_GRACE_SECONDS = 24 * 3600
_OWN_NAME = re.compile(r"([a-z_]+-[0-9a-f]{16})([0-9a-f]{8})\.[a-z]+(\.wal)?")
_WRITE_ERRORS = (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException)


def _checksum(stem: str) -> str:
    return f"{zlib.crc32(stem.encode()):08x}"


def _is_own(name: str) -> bool:
    """Tell rooflake's files from anyone else's, by the checksum that ends their names."""
    match = _OWN_NAME.fullmatch(name)
    return match is not None and _checksum(match[1]) == match[2]


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / DATA
        self.written: list[Path] = []
        """Files that no manifest lists yet."""

    def new_file(self, kind: str, suffix: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        stem = f"{kind}-{secrets.token_hex(8)}"
        self.written.append(self.folder / f"{stem}{_checksum(stem)}{suffix}")
        return self.written[-1]

    def file_names(self) -> set[str]:
        return {path.name for path in self.folder.iterdir()}

    def write(self, table: Table, frame: pl.DataFrame) -> str:
        path = self.new_file(table.name, ".parquet")
        # A record that no row has would be slow to encode, and reads back as NULL without it.
        records = {record.name for record in table.records} & set(frame.columns)
        frame = frame.drop(name for name in records if not frame[name].count())
        # Through memory, since polars reports a full disk as any of several errors of its own.
        content = io.BytesIO()
        frame.write_parquet(content, compression="zstd", compression_level=1)
        path.write_bytes(content.getbuffer())
        sync(path)
        return path.name

    def scan(self, *names: str) -> pl.LazyFrame:
        parts = [pl.scan_parquet(self.folder / name, glob=False) for name in names]
        return pl.concat(parts, how="diagonal")

    def read(self, table: Table, name: str | None) -> pl.DataFrame:
        return table.conform(self.scan(name).collect()) if name else table.empty()

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        """On any failure delete the unlisted files, and report a failed write as `LakeError`."""
        try:
            yield
        except BaseException as error:
            for path in self.written:  # At once, since the failure may be a full disk.
                path.unlink(missing_ok=True)
            if isinstance(error, _WRITE_ERRORS):
                raise LakeError(
                    f"cannot write the lake at {self.root}: {error}. Its last commit is intact"
                ) from error
            raise

    def clear_unused(self, manifest: Manifest) -> None:
        """Delete superseded and orphaned files once no reader or writer can still need them."""
        try:
            grace = float(os.environ.get(GRACE_VARIABLE, DEFAULT_GRACE_SECONDS))
        except ValueError as error:
            raise UsageError(f"{GRACE_VARIABLE} must be a number of seconds") from error
        for name in filter(_is_own, self.file_names() - manifest.files()):
            path = self.folder / name
            with suppress(FileNotFoundError):  # Another writer may be undoing its own work.
                if time.time() - manifest.retired.get(name, path.stat().st_mtime) > grace:
                    path.unlink()
