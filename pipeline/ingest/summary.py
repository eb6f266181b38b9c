"""What a backfill did."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rooflake import sql
from rooflake.ingest.plan import Plan
from rooflake.ingest.request import Request
from rooflake.lake.lake import Lake
from rooflake.read.readers import ROUTINE_SKIPS
from rooflake.schema.sources import Source

Rows = list[dict[str, Any]]
_SHOWN_LABELS = ("collection", "device", "workload", "version", "date")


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
    """By path, why each file in scope could not be read, in this run or an earlier one."""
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
        """Return the summary as text for people."""
        lines = [
            f"Sources: {self.landed:,} {'to read' if self.dry_run else 'landed'}, "
            f"{self.unchanged:,} unchanged, {self.skipped:,} skipped, {len(self.failed):,} failed"
            + (f", {self.repriced:,} repriced" if self.repriced else "")
        ]
        if self.rows_read:
            read, kept = self.rows_read, self.rows_kept
            lines.append(f"Rows: {read:,} read, {kept:,} kept, {read - kept:,} rejected")
        for group in self.rejected:
            held = f"{group['time_us'] / 1000:,.3f} ms of" if group["time_us"] else "no"
            lines.append(
                f"  {group['rows']:,} {group['reason']}, holding {held} measured time; "
                f"the first is {group['first']}"
            )
        failures = [f"Failed: {path}: {why}" for path, why in self.failed.items()]
        return [*lines, *_shortened(self.notes, "notes"), *_shortened(failures, "failures")]


def _shortened(lines: list[str], what: str, most: int = 12) -> list[str]:
    rest = [f"... and {len(lines) - most:,} more {what}; see the `sources` view"]
    return lines if len(lines) <= most else lines[:most] + rest


def summarise(request: Request, plan: Plan, read: list[Source], repriced: int) -> Summary:
    """Sum up a backfill. `read` is the sources that it read, or in a dry run would."""
    outcomes = plan.outcomes | {source.source: source for source in read}
    for path in plan.unsettled:
        outcomes.pop(path, None)
    statuses = Counter(source.status for source in outcomes.values())
    landed = [source for source in read if source.status == "landed"]
    files = Counter(source.collection_key for source in landed)
    failures = (source for _, source in sorted(outcomes.items()) if source.status == "failed")
    failed = {source.source: source.error or "" for source in failures}
    summary = Summary(
        request.lake,
        request.dry_run,
        landed=len(landed),
        unchanged=statuses["landed"] - len(landed),
        skipped=statuses["skipped"],
        repriced=repriced,
        failed=failed,
        newly_failed=[path for path in failed if plan.earlier_failures.get(path) != failed[path]],
        notes=list(_notes(plan, landed, outcomes.values())),
        collections=[
            {name: getattr(collection, name) for name in _SHOWN_LABELS} | {"files": files[key]}
            for key, collection in plan.collections.items()
        ],
    )
    if landed and not request.dry_run:
        _add_row_figures(summary, landed)
    return summary


def _notes(plan: Plan, landed: list[Source], outcomes: Iterable[Source]) -> Iterable[str]:
    yield from (f"Still being written, so left for the next run: {path}" for path in plan.unsettled)
    yield from (f"Left out, as it has no date: {name}" for name in plan.undated)
    yield from (f"No ops: {source.source}: {source.error}" for source in landed if source.error)
    for source in outcomes:
        if source.status == "skipped" and source.error not in ROUTINE_SKIPS:
            yield f"Skipped: {source.source}: {source.error}"


def _add_row_figures(summary: Summary, landed: list[Source]) -> None:
    ids = {"sources": [source.source_id for source in landed]}
    lake = Lake(Path(summary.lake))
    with lake.connect():  # Keeps the database open between the queries.
        kept, dropped, unknown = lake.records(sql.query("backfill/landed_rows"), ids)[0].values()
        summary.rows_read, summary.rows_kept = sum(source.rows_read for source in landed), kept
        if dropped or any(source.rows_refused for source in landed):
            paths = {"sources": [source.source for source in landed]}
            summary.rejected = lake.records(sql.query("backfill/rejected_by_reason"), paths)
        if any(source.kind == "trace" for source in landed):
            summary.costliest = lake.records(sql.query("backfill/costliest_ops"), ids)
    if unknown:
        summary.notes.append(f"Unknown dtypes, counted as 2 bytes: {', '.join(sorted(unknown))}")
