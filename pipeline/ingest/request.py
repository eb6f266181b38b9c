"""What a backfill is asked to do."""

import codecs
import datetime
from dataclasses import dataclass, field
from typing import Any

from rooflake.discover.settings import LABELS
from rooflake.errors import UsageError
from rooflake.hbm.budget import check_budget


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
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(
                f"'{self.encoding}' is no encoding; try utf-8, utf-16 or gbk"
            ) from None

    @property
    def labels(self) -> dict[str, Any]:
        return {name: value for name in LABELS if (value := getattr(self, name)) is not None}
