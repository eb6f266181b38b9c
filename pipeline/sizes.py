"""Byte counts as people read and write them."""

import re

from pydantic import ByteSize, TypeAdapter, ValidationError

from rooflake.errors import UsageError


class Bytes(ByteSize):
    """A number of bytes, or text such as `64KiB` or `1.5 GB`."""

    # pydantic's own pattern would read `1,5GB` as one byte, `0.5` as none, and `48G`, which may be
    # either kind of giga, as 48GB.
    byte_string_re = re.compile(r"\s*(\d*\.?\d+)\s*((?:[KMGTPE]i?)?B)\s*$", re.IGNORECASE)


def parse_bytes(size: str | int) -> int:
    """Read a size such as `512`, `64KiB` or `1.5 GB`."""
    try:
        return int(TypeAdapter(Bytes).validate_python(size))
    except ValidationError:
        raise UsageError(f"'{size}' is not a size such as 512B, 64KiB or 48GiB") from None


def format_bytes(count: float) -> str:
    """Write a byte count in binary units: `500 B`, `2.00 KiB`, `1.50 GiB`."""
    for unit in ("TiB", "GiB", "MiB", "KiB"):
        if count >= (size := ByteSize.byte_sizes[unit.lower()]):
            return f"{count / size:.2f} {unit}"
    return f"{count:.0f} B"
