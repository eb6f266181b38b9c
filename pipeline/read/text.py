"""A file as blocks of whole UTF-8 lines, however it was compressed and encoded."""

import codecs
import gzip
import math
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

from rooflake.errors import SourceError
from rooflake.read import limits

UNDECODED = "\ufffe"
"""Stands for bytes that are not text, so that only their line is rejected. No file has it."""

_STRICT_ENCODINGS = {"utf_8": "utf_8", "gb2312": "gb18030"}
_LIKELY_ENCODINGS = [*_STRICT_ENCODINGS, "utf_16", "gb18030", "cp1252"]

codecs.register_error(__name__, lambda error: (UNDECODED, getattr(error, "end", 0)))


def is_compressed(path: Path | str) -> bool:
    return str(path).lower().endswith(".gz")


def chunks(path: Path, size: int) -> Iterator[bytes]:
    """The file's content, about `size` bytes at a time and if possible up to a line feed."""
    with gzip.open(path) if is_compressed(path) else path.open("rb") as file:
        try:
            while chunk := file.read(size) + file.readline(size):
                yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise SourceError(f"the gzip data is damaged ({error}); copy the file again") from error


def line_blocks(path: Path, encoding: str | None, size: int) -> Generator[bytes, None, None]:
    """Every block ends in a line feed, but the last, and one that holds an overlong line."""
    rest = b""
    for chunk in _as_utf8(chunks(path, size), encoding):
        text = rest + chunk
        # A CR at the very end may be the first half of a CRLF.
        end = max(text.rfind(b"\n"), text.rfind(b"\r", max(0, len(text) - size // 2), -1)) + 1
        end = len(text) if len(text) - end > limits.LINE_BYTES else end
        block, rest = text[:end], text[end:]
        yield _with_line_feeds(block)
    yield _with_line_feeds(rest)


def _with_line_feeds(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _as_utf8(raw: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    decoder = None
    try:
        for chunk in raw:
            # ASCII reads the same in every likely encoding, so the choice can wait.
            if decoder is None and (encoding or not chunk.isascii()):
                encoding = encoding or _detect(chunk)
                decoder = codecs.getincrementaldecoder(encoding)(__name__)
            yield decoder.decode(chunk).encode() if decoder else chunk
        yield decoder.decode(b"", final=True).encode() if decoder else b""
    except UnicodeError as error:
        raise SourceError(f"it is not {encoding} text ({error}); give its --encoding") from error


def _detect(chunk: bytes) -> str:
    from charset_normalizer import from_bytes

    # Whole lines, of an even length for UTF-16's sake: a file may be cut inside a character.
    end = chunk.rfind(b"\n") + 1 or len(chunk)
    matches = from_bytes(chunk[: end - end % 2], cp_isolation=_LIKELY_ENCODINGS, threshold=math.inf)
    fitting = [name for match in matches for name in match.could_be_from_charset]
    # A few names among many numbers are too little to rank by, so the strictest fit wins.
    strict = (_STRICT_ENCODINGS[it] for it in _STRICT_ENCODINGS if it in fitting)
    return next(strict, fitting[0] if fitting else "utf_8")
