"""Byte counts as people read and write them."""

import math
import re
from fractions import Fraction

from rooflake.errors import UsageError

_PREFIXES = "KMGT"
_UNITS = {"": 1, "B": 1} | {
    prefix + unit: base**power
    for power, prefix in enumerate(_PREFIXES, start=1)
    for unit, base in (("IB", 1024), ("B", 1000))
}


def format_bytes(count: float) -> str:
    """Write a byte count in binary units: `500 B`, `2.00 KiB`, `1.50 GiB`."""
    for prefix in reversed(_PREFIXES):
        if count >= (size := _UNITS[f"{prefix}IB"]):
            return f"{count / size:.2f} {prefix}iB"
    return f"{count:.0f} B"


def parse_bytes(size: str | int) -> int:
    """Read `512`, `64KiB` or `1.5 GB`. `48G` is refused, since it may be either kind of giga."""
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([A-Z]*)\s*", str(size).upper())
    if not match or match[2] not in _UNITS:
        raise UsageError(f"'{size}' is not a size such as 512B, 64KiB or 48GiB")
    return math.ceil(Fraction(match[1]) * _UNITS[match[2]])
