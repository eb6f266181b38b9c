"""What got slower between two collections, and why the total moved."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from rooflake import sql
from rooflake.errors import UsageError
from rooflake.lake.lake import Location, open_lake

DEFAULT_THRESHOLD_PCT = 2.0
_PARTS = ("speed", "call_count", "added", "removed")


@dataclass(frozen=True)
class Comparison:
    base: dict[str, Any]
    """The base collection's row of the `collections` view."""
    new: dict[str, Any]
    rows: list[dict[str, Any]]
    """One for each signature, by time added."""

    @property
    def slower(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["verdict"] == "slower"]

    def total(self, column: str) -> float:
        """Sum a column over the signatures whose change is known."""
        return math.fsum(row[column] or 0 for row in self.rows if row["delta_us"] is not None)

    def lines(self) -> list[str]:
        """Return a summary to print."""
        verdicts = Counter(row["verdict"] for row in self.rows).most_common()
        lines = ["Signatures: " + ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts)]
        if self.base["device"] != self.new["device"]:
            lines.append(f"The devices differ: {self.base['device']} and {self.new['device']}")
        if self.base["kind"] == "table":
            return lines
        if untimed := sum(row["delta_us"] is None for row in self.rows):
            lines.append(f"{untimed:,} have no time in one collection, and are not in these totals")
        totals = {part.replace("_", " "): self.total(f"{part}_us") for part in _PARTS}
        parts = ", ".join(f"{name} {total:+,.1f}" for name, total in totals.items())
        lines.append(f"Per rank: {self._movement('base_us', 'new_us')} = {parts}")
        if abs(waiting := self.total("waiting_us")) >= 0.05:
            lines.append(f"Of the change in speed, {waiting:+,.1f} us is collectives' waiting")
        steps = self.base["steps"], self.new["steps"]
        if all(steps) and steps[0] != steps[1]:
            movement = self._movement("base_per_step_us", "new_per_step_us")
            lines.append(f"Per step ({steps[0]} and {steps[1]} steps): {movement}")
        return lines

    def _movement(self, before: str, after: str) -> str:
        old, new = self.total(before), self.total(after)
        return f"{old:,.1f} us -> {new:,.1f} us, {new - old:+,.1f} us"


def compare(
    base: str, new: str, lake: Location = None, *, threshold: float = DEFAULT_THRESHOLD_PCT
) -> Comparison:
    """Compare two collections. `threshold` is the least change, in percent, that gets a verdict."""
    opened = open_lake(lake)
    with opened.connect():  # Keeps the lake's database open between the queries.
        names = {"base": opened.collection(base), "new": opened.collection(new)}
        labels = sql.query("lake/collection")
        before, after = (opened.records(labels, {"name": name})[0] for name in names.values())
        if before["kind"] != after["kind"]:
            raise UsageError(
                f"{names['base']} is a {before['kind']} and {names['new']} a {after['kind']}; "
                "`rooflake export` turns a trace into a table"
            )
        rows = opened.records(sql.query("compare"), names | {"threshold": threshold})
    return Comparison(before, after, rows)
