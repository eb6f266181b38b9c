"""The lake's record of the files that it has seen, and of the collections that they form."""

import datetime
from dataclasses import dataclass, field
from typing import Annotated

from rooflake.schema.table import Table


@dataclass(frozen=True)
class Source:
    source: Annotated[str, "The file's path."]
    collection_key: Annotated[str, "The key of its collection."]
    # While a backfill plans, a file that is about to be read is `landed`, but has no `source_id`.
    status: Annotated[str, "landed, skipped or failed."]
    error: Annotated[str | None, "Why the file failed or was skipped."] = None
    format: Annotated[str | None, "The format that its header shows."] = None
    kind: Annotated[str | None, "trace for a run; table for benchmark results."] = None
    encoding: Annotated[str | None, "The encoding, where the user named one."] = None

    stamp: Annotated[str | None, "Sizes and times of the file and its sidecars."] = None
    # A file that did not land is tried again only when its stamp or this digest changes.
    attempt: Annotated[str | None, "Digest of the code, device and encoding last tried."] = None
    size_bytes: Annotated[int | None, "The file's size."] = None
    digest: Annotated[str | None, "Digest of the file's content."] = None
    sidecar_digest: Annotated[str | None, "Digest of its sidecars."] = None

    rank: Annotated[int | None, "The rank that the whole file belongs to."] = None
    started_ns: Annotated[int | None, "When its first row started."] = None
    version: Annotated[str | None, "The software stack, as the profiler recorded it."] = None
    date: Annotated[datetime.date | None, "The capture's date, as the profiler recorded it."] = None

    source_id: Annotated[int | None, "The reading whose rows are in the lake, if any."] = None
    architecture: Annotated[str | None, "The chip architecture that the file states."] = None
    chips_share_calls: Annotated[bool, "Whether its ranks run each call together."] = False
    rows_read: Annotated[int, "Rows in the file. Blank lines and titles are not rows."] = 0
    rows_refused: Annotated[int, "Rows rejected for any reason but the budget."] = 0
    number_names: Annotated[list[str], "Names of its `number_<i>` columns."] = field(
        default_factory=list
    )
    text_names: Annotated[list[str], "Names of its `text_<i>` columns."] = field(
        default_factory=list
    )
    rank_ids: Annotated[list[int], "The ranks of its rows."] = field(default_factory=list)
    step_ids: Annotated[list[int], "The steps of its rows."] = field(default_factory=list)
    kernel_us: Annotated[float | None, "Sum of its rows' times."] = None
    busy_us: Annotated[float | None, "Time in which any op ran, summed over ranks."] = None
    span_us: Annotated[float | None, "First start to last end, summed over ranks."] = None

    @property
    def has_ops(self) -> bool:
        return self.rows_refused < self.rows_read

    @property
    def has_collection(self) -> bool:
        """A file that is no profile does not make its folder a collection."""
        return self.status != "skipped" or self.format is not None


@dataclass(frozen=True)
class Collection:
    collection_key: Annotated[str, "The resolved path of its folder or file, or its given name."]
    collection: Annotated[str, "The collection's name: a short suffix of its path."]
    device: Annotated[str | None, "The device that it ran on."] = None
    workload: Annotated[str | None, "What ran. A history follows one workload on one device."] = (
        None
    )
    version: Annotated[str | None, "The software stack."] = None
    date: Annotated[datetime.date | None, "The day of the capture."] = None
    budget: Annotated[str | None, "The HBM budget as it was given; NULL is the default."] = None
    pinned: Annotated[list[str], "Labels that options set, which later runs keep."] = field(
        default_factory=list
    )


SOURCES = Table.of("sources", Source)
COLLECTIONS = Table.of("collections", Collection)
