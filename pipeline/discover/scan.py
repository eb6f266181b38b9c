"""Hold the files on disk against the lake's ledger: what is new, changed, moved or the same."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rooflake.digests import code_version
from rooflake.discover.files import Found, changed_at
from rooflake.discover.moves import moved_collection, moved_files
from rooflake.discover.survey import current_stamp, digests_of, survey
from rooflake.errors import SourceError
from rooflake.read.text import is_compressed
from rooflake.schema.ledger import Collection, Source

_OPEN_LINE_PATIENCE = 12


@dataclass
class Scan:
    found: Found
    stored: dict[str, Source]
    """The ledger, with moved sources under their new paths."""
    collections: dict[str, Collection]
    seen: dict[str, Source] = field(default_factory=dict)
    """Each file found. One that shows no change is the very record that `stored` has."""
    moved: dict[str, str] = field(default_factory=dict)
    """The new path of each moved source, and the new key of each moved collection."""
    placed_by_default: set[str] = field(default_factory=set)
    unsettled: list[str] = field(default_factory=list)
    _digests: dict[str, dict[str, Any]] = field(default_factory=dict)

    def look(self, *, encoding: str | None, force: bool, settle_seconds: float) -> None:
        self.seen = {str(it): self._look_at(it, encoding, force) for it in self.found.files}
        if settle_seconds:
            self._leave_unsettled(settle_seconds)
        self._follow_moves()
        if not force:
            self.seen = {path: self._as_stored_if_same(it) for path, it in self.seen.items()}

    def is_fresh(self, source: Source) -> bool:
        return source is not self.stored.get(source.source)

    def must_land(self, path: str) -> bool:
        """A file that was asked for by name, or that once had rows, is never just skipped."""
        old = self.stored.get(path)
        return path in self.found.roots or (old is not None and old.source_id is not None)

    def same_content(self, one: Source, other: Source) -> bool:
        if one.size_bytes != other.size_bytes and not (
            is_compressed(one.source) or is_compressed(other.source)
        ):
            return False
        return bool(self._digests_of(one)["digest"] == self._digests_of(other)["digest"])

    def _digests_of(self, source: Source) -> dict[str, Any]:
        if source.digest:
            return {"digest": source.digest, "sidecar_digest": source.sidecar_digest}
        if source.source not in self._digests:
            try:
                self._digests[source.source] = digests_of(source)
            except (OSError, SourceError):  # Equal to no other; the read will report the fault.
                self._digests[source.source] = {"digest": source.source}
        return self._digests[source.source]

    def vanished(self) -> list[str]:
        """Files without rows that are gone. A deleted file that has rows stays in the lake."""
        roots = tuple(f"{root}/" for root in self.found.roots)
        there = {*map(str, self.found.files), *self.found.unreachable}
        return [
            path
            for path, source in self.stored.items()
            if source.source_id is None and path not in there and f"{path}/".startswith(roots)
        ]

    def _look_at(self, path: Path, encoding: str | None, force: bool) -> Source:
        old = self.stored.get(str(path))
        encoding = encoding or (old.encoding if old and old.source_id else None)
        if old and old.stamp and not force and old.encoding == encoding:
            settled = old.attempt == code_version() and old.source not in self.found.roots
            if (old.status == "landed" or settled) and old.stamp == current_stamp(old):
                return old
        return survey(path, encoding, must_land=self.must_land(str(path)))

    def _leave_unsettled(self, seconds: float) -> None:
        """Watch recently written files until they have had time to change again."""
        written = {
            path: changed_at(it.stamp)
            for path, it in self.seen.items()
            if it.stamp and self.is_fresh(it)
        }
        time.sleep(min(seconds, max(0, max(written.values(), default=0) + seconds - time.time())))
        for path, when in written.items():
            source = self.seen[path]
            # A writer that has paused in the middle of a line gets longer.
            recent = abs(time.time() - when) < _OPEN_LINE_PATIENCE * seconds
            if source.stamp != current_stamp(source) or (recent and _ends_mid_line(source)):
                self.unsettled.append(self.seen.pop(path).source)

    def _follow_moves(self) -> None:
        new = [it for path, it in self.seen.items() if path not in self.stored and it.format]
        moves = moved_files(new, self.stored.values(), self.same_content) if new else {}
        members: dict[str, list[Source]] = {self.stored[it].collection_key: [] for it in moves}
        for source in self.stored.values():
            members.get(source.collection_key, []).append(source)
        for old_key, sources in members.items():
            key, paths = moved_collection(old_key, sources, moves, self.collections)
            if key != old_key:
                self.collections[key] = replace(self.collections.pop(old_key), collection_key=key)
                self.moved[old_key] = key
            for source in sources:
                path = paths.get(source.source, source.source)
                path = source.source if path in self.stored else path
                del self.stored[source.source]
                self.stored[path] = replace(source, source=path, collection_key=key)
                self.moved[source.source] = path

    def _as_stored_if_same(self, source: Source) -> Source:
        """A file that was only touched, copied or moved keeps its rows, under a new stamp."""
        old = self.stored.get(source.source)
        if old is None or old is source or old.source_id is None or source.status != "landed":
            return source
        alike = all(
            getattr(old, it) == getattr(source, it) for it in ("encoding", "size_bytes", "rank")
        )
        if alike and self._digests_of(old) == self._digests_of(source):
            error = None if old.has_ops else old.error
            return replace(old, stamp=source.stamp, status="landed", error=error, attempt=None)
        return source


def _ends_mid_line(source: Source) -> bool:
    if not source.source.endswith(".csv"):
        return False
    with Path(source.source).open("rb") as file:
        file.seek(max(0, (source.size_bytes or 0) - 2))
        return b"\n" not in file.read()
