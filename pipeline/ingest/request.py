"""What a backfill is asked to do."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rooflake.arguments import OneOrMany, listed
from rooflake.discover.labels import LABELS
from rooflake.errors import UsageError
from rooflake.hbm.budget import check_budget
from rooflake.lake.lake import Location, lake_root


@dataclass(frozen=True)
class Request:
    paths: list[str]
    lake: str
    device: str | None = None
    collection: str | None = None
    """Put every source in the collection of this name."""
    workload: str | None = None
    version: str | None = None
    date: datetime.date | None = None
    budget: str | None = None
    profiles: list[str] = field(default_factory=list)
    """Folders of the user's own device profiles."""
    encoding: str | None = None
    since: datetime.date | None = None
    until: datetime.date | None = None
    dry_run: bool = False
    force: bool = False
    """Read unchanged files again."""
    settle_seconds: float = 0
    """Leave a file for the next run unless it stays unchanged for this long."""

    def __post_init__(self) -> None:
        check_budget(self.budget)
        if self.since and self.until and self.since > self.until:
            raise UsageError(f"--since {self.since} is after --until {self.until}")
        try:
            "".encode(self.encoding or "utf-8")  # Unlike `codecs.lookup`, this refuses `hex`.
        except LookupError, ValueError:
            message = f"'{self.encoding}' is not a text encoding; try utf-8, utf-16, cp1252 or gbk"
            raise UsageError(message) from None

    @property
    def labels(self) -> dict[str, Any]:
        return {name: value for name in LABELS if (value := getattr(self, name)) is not None}


def request_for(
    paths: OneOrMany, lake: Location = None, profiles: OneOrMany = (), **options: Any
) -> Request:
    """Return a request with absolute paths, which means the same in any working directory."""
    for name in ("date", "since", "until"):
        if isinstance(options.get(name), str):
            try:
                options[name] = datetime.date.fromisoformat(options[name])
            except ValueError:
                raise UsageError(f"{name} must be a date such as 2026-03-09") from None
    if options.get("budget") is not None:
        options["budget"] = str(options["budget"])
    return Request(_absolute(paths), str(lake_root(lake)), profiles=_absolute(profiles), **options)


def _absolute(paths: OneOrMany) -> list[str]:
    return [str(Path(path).expanduser().absolute()) for path in listed(paths)]
