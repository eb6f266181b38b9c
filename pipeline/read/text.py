"""A file as blocks of whole UTF-8 lines, however it was compressed and encoded."""

import codecs
import gzip
import math
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

from rooflake.errors import SourceError

_STRICT_ENCODINGS = {"utf_8": "utf_8", "gb2312": "gb18030"}
_LIKELY_ENCODINGS = [*_STRICT_ENCODINGS, "utf_16", "gb18030", "cp1252"]


class NotTextError(SourceError):
    """The bytes are not text in the encoding that was given or detected."""


def line_blocks(path: Path, encoding: str | None, size: int) -> Generator[bytes, None, None]:
    """Yield about `size` bytes at a time. Every block but the last ends in a line feed."""
    rest = b""
    for chunk in _utf8_chunks(path, encoding, size):
        text = rest + chunk
        # A CR at the very end may be the first half of a CRLF.
        end = max(text.rfind(b"\n"), text.rfind(b"\r", max(0, len(text) - size // 2), -1)) + 1
        block, rest = text[:end], text[end:]
        yield _with_line_feeds(block)
    yield _with_line_feeds(rest)


def _with_line_feeds(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _utf8_chunks(path: Path, encoding: str | None, size: int) -> Iterator[bytes]:
    decoder = None
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        try:
            while chunk := file.read(size) + file.readline(size):
                # ASCII reads the same in every likely encoding, so the choice can wait.
                if decoder is None and (encoding or not chunk.isascii()):
                    encoding = encoding or _detect(chunk)
                    decoder = codecs.getincrementaldecoder(encoding)()
                yield decoder.decode(chunk).encode() if decoder else chunk
        except UnicodeError as error:
            end = file.tell() - len(chunk) + getattr(error, "start", 0)
            file.seek(0)
            line = (
                sum(file.read(min(size, end - at)).count(b"\n") for at in range(0, end, size)) + 1
            )
            raise NotTextError(
                f"line {line} is not {encoding} text; name the file's encoding with --encoding"
            ) from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise SourceError(f"the gzip data is damaged ({error}); copy the file again") from error


def _detect(chunk: bytes) -> str:
    from charset_normalizer import from_bytes

    # A chunk of UTF-16 can end half-way through its line feed.
    sample = chunk[:-1] if len(chunk) % 2 and chunk.endswith(b"\n") else chunk
    matches = from_bytes(sample, cp_isolation=_LIKELY_ENCODINGS, threshold=math.inf)
    fitting = [name for match in matches for name in match.could_be_from_charset]
    # A few names among many numbers are too little to rank by, so the strictest fit wins.
    strict = (_STRICT_ENCODINGS[it] for it in _STRICT_ENCODINGS if it in fitting)
    return next(strict, fitting[0] if fitting else "utf_8")
