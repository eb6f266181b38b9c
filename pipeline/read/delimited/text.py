"""Decode a file: by its byte-order mark, else as `--encoding` says, else as UTF-8."""

import codecs
from collections.abc import Iterable, Iterator

import webencodings

from rooflake.errors import SourceError
from rooflake.read.file import InputFile

MOST_LINE_BYTES = 4 << 20
_PIECE_BYTES = 128 << 10
"""Pieces this small are decoded within the processor's cache."""


def utf8_pieces(chunks: Iterable[bytes], encoding: str | None, errors: str) -> Iterator[bytes]:
    """Yield the text as UTF-8 in which every line ends in a line feed."""
    codec = codecs.lookup(encoding or "utf-8")
    texts, _ = webencodings.iter_decode(chunks, webencodings.Encoding(codec.name, codec), errors)
    after_cr = False
    for text in texts:
        piece = text.encode().removeprefix(b"\n" if after_cr else b"")
        after_cr = piece.endswith(b"\r")
        yield piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in piece else piece


def line_blocks(file: InputFile, size: int) -> Iterator[bytes]:
    """Yield whole lines, about `size` bytes at a time. A last or overlong line may have no end."""
    pieces, held = list[bytes](), 0
    try:
        for piece in utf8_pieces(file.chunks(min(size, _PIECE_BYTES)), file.encoding, "strict"):
            held += len(piece)
            if held >= size and (b"\n" in piece or held > size + 2 * MOST_LINE_BYTES):
                lines, line_end, piece = piece.rpartition(b"\n")
                yield b"".join([*pieces, lines, line_end])
                pieces, held = [], len(piece)
            pieces.append(piece)
    except UnicodeError as error:
        raise SourceError(
            f"line {_first_undecodable_line(file)} is not {getattr(error, 'encoding', 'valid')} "
            "text; give the file's --encoding, such as gbk or cp1252"
        ) from error
    yield b"".join(pieces)


def _first_undecodable_line(file: InputFile) -> int:
    line = 1
    for piece in utf8_pieces(file.chunks(_PIECE_BYTES), file.encoding, "replace"):
        before, replaced, _ = piece.partition("\N{REPLACEMENT CHARACTER}".encode())
        line += before.count(b"\n")
        if replaced:
            break
    return line
