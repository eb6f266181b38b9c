"""Figures for people to read: three significant digits, with a unit. Unknown is a dash."""

import math
from collections.abc import Callable, Sequence

from rooflake.sizes import format_bytes

UNKNOWN = "\N{EN DASH}"
TIMES = "\N{MULTIPLICATION SIGN}"
_PREFIXES = ("", "k", "M", "G", "T", "P", "E")


def _or_unknown(write: Callable[[float], str]) -> Callable[[float | None], str]:
    return lambda value: UNKNOWN if value is None else write(value).replace("-", "\N{MINUS SIGN}")


def _digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    places = 2 - math.floor(math.log10(abs(rounded))) if rounded else 0
    return f"{value:,.{max(places, 0)}f}"


def _scaled(value: float, units: Sequence[str]) -> tuple[float, str]:
    power = sum(abs(value) >= 999.5 * 1000**step for step in range(len(units) - 1))
    return value / 1000**power, units[power]


def _with_unit(*units: str) -> Callable[[float | None], str]:
    def write(value: float) -> str:
        scaled, unit = _scaled(value, units)
        return f"{_digits(scaled)} {unit}"

    return _or_unknown(write)


@_or_unknown
def percent(share: float) -> str:
    """Write a share as a percentage, never rounding a part to 0% or 100%."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-9 else f"{100 * share:,.1f}%"


def tick(value: float) -> str:
    """Write a round value on an axis: `0.1`, `100`, `10k`."""
    scaled, prefix = _scaled(value, _PREFIXES)
    return f"{scaled:g}{prefix}"


def shapes(tensors: Sequence[Sequence[int]] | None) -> str:
    """Write tensor shapes, leaving out scalars and absent tensors."""
    return ", ".join(TIMES.join(map(str, shape)) for shape in tensors or () if shape)


FILTERS: dict[str, Callable[..., str]] = {
    "bandwidth": _with_unit(*(f"{prefix}B/s" for prefix in _PREFIXES)),
    "digits": _or_unknown(_digits),
    "factor": _or_unknown(lambda ratio: _digits(ratio) + TIMES),
    "flops": _with_unit(*(f"{prefix}FLOP/s" for prefix in _PREFIXES)),
    "percent": percent,
    "shapes": shapes,
    "size": _or_unknown(format_bytes),
    "size_tick": lambda count: format_bytes(count).replace(".00", ""),
    "tick": tick,
    "time": _with_unit("\N{MICRO SIGN}s", "ms", "s"),
    "whole": _or_unknown("{:,.0f}".format),
}
