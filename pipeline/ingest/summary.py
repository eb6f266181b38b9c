"""What a backfill did."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rooflake import sql
from rooflake.ingest.plan import Plan
from rooflake.lake.lake import Lake
from rooflake.read.recognise import ROUTINE
from rooflake.schema.ledger import Source

Rows = list[dict[str, Any]]


@dataclass
class Summary:
    lake: str
    dry_run: bool = False
    landed: int = 0
    """Sources read in this run. In a dry run, those that would be."""
    unchanged: int = 0
    skipped: int = 0
    repriced: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    """The cause for each source in scope that stands as failed."""
    newly_failed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rows_read: int = 0
    rows_kept: int = 0
    rejected: Rows = field(default_factory=list)
    """By reason: rows, their measured time, and the first of them."""
    costliest: Rows = field(default_factory=list)
    collections: Rows = field(default_factory=list)
    """The collections in scope, with their labels and the number of files read."""

    def lines(self) -> list[str]:
        counts = {
            "to read" if self.dry_run else "landed": self.landed,
            "unchanged": self.unchanged,
            "skipped": self.skipped,
            "failed": len(self.failed),
        } | ({"repriced": self.repriced} if self.repriced else {})
        lines = ["Sources: " + ", ".join(f"{count:,} {what}" for what, count in counts.items())]
        if self.rows_read:
            lines.append(
                f"Rows: {self.rows_read:,} read, {self.rows_kept:,} kept, "
                f"{self.rows_read - self.rows_kept:,} rejected"
            )
        for it in self.rejected:
            held = f"{it['time_us'] / 1000:,.3f} ms of" if it["time_us"] else "no"
            lines.append(
                f"  {it['rows']:,} {it['reason']}, holding {held} measured time; "
                f"the first is {it['first']}"
            )
        failures = [f"Failed: {path}: {why}" for path, why in self.failed.items()]
        return [*lines, *_first(self.notes, "notes"), *_first(failures, "failures")]


def _first(lines: list[str], what: str, most: int = 12) -> list[str]:
    rest = [f"... and {len(lines) - most:,} more {what}; see the `sources` view"]
    return lines if len(lines) <= most else lines[:most] + rest


def summarise(lake: str, plan: Plan, read: list[Source], *, dry_run: bool = False) -> Summary:
    """`read` is the sources that this run read, or in a dry run would."""
    outcomes = plan.outcomes | {it.source: it for it in read}
    for path in plan.unsettled:
        outcomes.pop(path, None)
    statuses = Counter(it.status for it in outcomes.values())
    landed = [it for it in read if it.status == "landed"]
    per_collection = Counter(it.collection_key for it in landed)
    failed = {
        path: it.error or "" for path, it in sorted(outcomes.items()) if it.status == "failed"
    }
    summary = Summary(
        lake,
        dry_run,
        landed=len(landed),
        unchanged=statuses["landed"] - len(landed),
        skipped=statuses["skipped"],
        failed=failed,
        newly_failed=[it for it, why in failed.items() if plan.earlier_failures.get(it) != why],
        notes=_notes(plan, read, outcomes.values()),
        collections=[
            {
                name: getattr(it, name)
                for name in ("collection", "device", "workload", "version", "date")
            }
            | {"files": per_collection[key]}
            for key, it in plan.collections.items()
        ],
    )
    if landed and not dry_run:
        _add_row_figures(summary, landed)
    return summary


def _notes(plan: Plan, read: list[Source], outcomes: Iterable[Source]) -> list[str]:
    notes = [f"Still being written, so left for the next run: {it}" for it in plan.unsettled]
    notes += [f"Left out, as it has no date: {it}" for it in plan.undated]
    notes += [
        f"No ops: {it.source}: {it.error}" for it in read if it.status == "landed" and it.error
    ]
    skipped = (it for it in outcomes if it.status == "skipped")
    return notes + [
        f"Skipped: {it.source}: {it.error}" for it in skipped if it.error not in ROUTINE
    ]


def _add_row_figures(summary: Summary, landed: list[Source]) -> None:
    ids = {"sources": [it.source_id for it in landed]}
    lake = Lake(Path(summary.lake))
    with lake.connect():  # Keeps the catalog open between the queries.
        kept, dropped, unknown = lake.records(sql.query("backfill/landed_rows"), ids)[0].values()
        summary.rows_read = sum(it.rows_read for it in landed)
        summary.rows_kept = kept
        if dropped or any(it.rows_refused for it in landed):
            paths = {"sources": [it.source for it in landed]}
            summary.rejected = lake.records(sql.query("backfill/rejected_by_reason"), paths)
        if any(it.kind == "trace" for it in landed):
            summary.costliest = lake.records(sql.query("backfill/costliest_ops"), ids)
    if unknown:
        summary.notes.append(f"Unknown dtypes, counted as 2 bytes: {', '.join(sorted(unknown))}")
