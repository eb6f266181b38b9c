"""The roofs to draw over a collection's points."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from rooflake.output.report.facts import Rows

_MOST_ROOFS = 4


@dataclass(frozen=True)
class Roof:
    name: str
    flops_per_s: float
    ridge_flops_per_byte: float
    """Where it meets the memory roof."""


def roofs_over(points: Rows, device: dict[str, Any]) -> list[Roof]:
    """The peaks that most points run under, highest first. Equal peaks share a roof."""
    names: dict[float, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    uses: Counter[float] = Counter()
    for point in points:
        peaks = device[f"{point['unit']}_peaks"] or {}
        dtype = point["math_fidelity"] if point["math_fidelity"] in peaks else point["dtype"]
        if dtype in peaks:
            names[peaks[dtype]][point["unit"]].add(dtype)
            uses[peaks[dtype]] += 1
    shown = sorted({*(it for it, _ in uses.most_common(_MOST_ROOFS)), *sorted(uses)[-1:]})
    return [
        Roof(
            "; ".join(f"{unit} {', '.join(sorted(it))}" for unit, it in names[peak].items()),
            peak,
            peak / device["memory_bandwidth_bytes_per_s"],
        )
        for peak in reversed(shown)
    ]
