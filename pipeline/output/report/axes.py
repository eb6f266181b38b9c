"""Axes that turn values into SVG coordinates."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_MOST_TICKS = 11


@dataclass(frozen=True)
class Axis:
    """`low` falls at the coordinate `start`, and `high` at `end`."""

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
    """A little wider than the values, with ticks at whole powers of `base`."""
    powers = [math.log(it, base) for it in values]
    margin = max(0.04 * (max(powers) - min(powers)), 0.15)
    low, high = min(powers) - margin, max(powers) + margin
    if high - low < 2:
        low, high = math.floor(low), math.ceil(high)
    step = math.ceil((high - low) / _MOST_TICKS)
    whole = range(math.ceil(low), math.floor(high) + 1)
    ticks = [float(base) ** it for it in whole if it % step == 0]
    return Axis(base**low, base**high, start, end, ticks, is_log=True)


def linear_axis(values: Iterable[float], start: float, end: float) -> Axis:
    """Round ticks over at least a twentieth of the values' size, so that noise looks like noise."""
    least, *_, most = sorted([*values] * 2)
    span = max(most - least, most / 20) or 1.0
    unit = 10.0 ** math.floor(math.log10(span / 4))
    step = next(it * unit for it in (1, 2, 5, 10) if it * unit >= span / 4)
    middle = (least + most) / 2
    first = max(0, math.floor((middle - span / 2) / step))
    ticks = [it * step for it in range(first, math.ceil((middle + span / 2) / step) + 1)]
    return Axis(ticks[0], ticks[-1], start, end, ticks)
