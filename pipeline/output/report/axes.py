"""Axes that turn values into SVG coordinates."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_MOST_TICKS = 11


@dataclass(frozen=True)
class Axis:
    """A scale that puts the value `low` at the coordinate `start`, and `high` at `end`."""

    low: float
    high: float
    start: float
    end: float
    ticks: list[float]
    is_log: bool = False

    def __call__(self, value: float) -> float:
        low, at, high = map(math.log if self.is_log else float, (self.low, value, self.high))
        return round(self.start + (self.end - self.start) * (at - low) / (high - low), 1)


def log_axis(values: Iterable[float], start: float, end: float, base: int = 10) -> Axis:
    """Return an axis a little wider than the values, with ticks at whole powers of `base`."""
    powers = [math.log(value, base) for value in values]
    margin = max(0.04 * (max(powers) - min(powers)), 0.15)
    low, high = min(powers) - margin, max(powers) + margin
    if high - low < 2:
        low, high = math.floor(low), math.ceil(high)
    step = math.ceil((high - low) / _MOST_TICKS)
    whole = range(math.ceil(low), math.floor(high) + 1)
    ticks = [float(base) ** power for power in whole if power % step == 0]
    return Axis(base**low, base**high, start, end, ticks, is_log=True)


def linear_axis(values: Iterable[float], start: float, end: float) -> Axis:
    """Return an axis that covers the values, with round ticks."""
    least, *_, most = sorted([*values] * 2)
    # At least a twentieth of the values' size, so that noise looks like noise.
    span = max(most - least, most / 20) or 1.0
    unit = 10.0 ** math.floor(math.log10(span / 4))
    step = next(digit * unit for digit in (1, 2, 5, 10) if digit * unit >= span / 4)
    middle = (least + most) / 2
    first = max(0, math.floor((middle - span / 2) / step))
    ticks = [index * step for index in range(first, math.ceil((middle + span / 2) / step) + 1)]
    return Axis(ticks[0], ticks[-1], start, end, ticks)
