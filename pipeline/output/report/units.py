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
    power = sum(abs(value) >= 999.5 * 1000**it for it in range(len(units) - 1))
    return value / 1000**power, units[power]


def _with_unit(*units: str) -> Callable[[float | None], str]:
    def write(value: float) -> str:
        scaled, unit = _scaled(value, units)
        return f"{_digits(scaled)} {unit}"

    return _or_unknown(write)


@_or_unknown
def percent(share: float) -> str:
    """A part is never rounded to none or to all."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-9 else f"{100 * share:,.1f}%"


def tick(value: float) -> str:
    """A round value on an axis: `0.1`, `100`, `10k`."""
    scaled, prefix = _scaled(value, _PREFIXES)
    return f"{scaled:g}{prefix}"


def shapes(tensors: Sequence[Sequence[int]] | None) -> str:
    """Scalars and absent tensors are left out."""
    return ", ".join(TIMES.join(map(str, it)) for it in tensors or () if it)


time = _with_unit("\N{MICRO SIGN}s", "ms", "s")
flops = _with_unit(*(f"{it}FLOP/s" for it in _PREFIXES))
bandwidth = _with_unit(*(f"{it}B/s" for it in _PREFIXES))
size = _or_unknown(format_bytes)
digits = _or_unknown(_digits)
whole = _or_unknown("{:,.0f}".format)
factor = _or_unknown(lambda it: _digits(it) + TIMES)

FILTERS = {
    "bandwidth": bandwidth,
    "whole": whole,
    "digits": digits,
    "factor": factor,
    "flops": flops,
    "percent": percent,
    "shapes": shapes,
    "size": size,
    "size_tick": lambda it: format_bytes(it).replace(".00", ""),
    "tick": tick,
    "time": time,
}
