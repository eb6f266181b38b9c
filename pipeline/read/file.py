"""An open input file, as every reader is given it."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from rooflake.errors import SourceError


def is_compressed(path: Path | str) -> bool:
    return str(path).lower().endswith(".gz")


class InputFile:
    """A file's content, decompressed if its name ends in `.gz`. Use it in a `with` statement."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding
        """What the user gave as `--encoding`."""
        self.stream = gzip.open(path) if is_compressed(path) else path.open("rb")  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stream.close()

    def first_bytes(self, count: int) -> bytes:
        return next(self.chunks(count), b"")

    def chunks(self, size: int) -> Iterator[bytes]:
        """Yield the content from its start, `size` bytes at a time."""
        try:
            self.stream.seek(0)
            while chunk := self.stream.read(size):
                yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise SourceError(f"the gzip data is damaged ({error}); copy the file again") from error
