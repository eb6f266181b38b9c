"""Hold the files on disk against the lake's ledger: what is new, changed, moved or the same."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from rooflake.discover.files import Found, changed_at
from rooflake.discover.moves import home_of, moved_keys
from rooflake.discover.survey import current_stamp, inputs_of, survey
from rooflake.release import code_version, files_digest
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
    unsettled: list[str] = field(default_factory=list)
    _digests: dict[str, str] = field(default_factory=dict)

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

    def digest(self, source: Source) -> str:
        if source.digest is None and source.source not in self._digests:
            try:
                self._digests[source.source] = files_digest(inputs_of(source))
            except OSError:  # Equal to no other; the read will report the fault.
                self._digests[source.source] = source.source
        return source.digest or self._digests[source.source]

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
        encoding = encoding or (old.encoding if old else None)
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
        moves = moved_keys(new, self.stored.values(), self.digest) if new else {}
        moves = {old: now for old, now in moves.items() if now not in self.collections}
        for source in list(self.stored.values()) if moves else ():
            if (path := _moved_path(source, moves)) and path not in self.stored:
                key = moves.get(source.collection_key, source.collection_key)
                self.stored[path] = replace(source, source=path, collection_key=key)
                self.moved[self.stored.pop(source.source).source] = path
        for old in moves.keys() & self.collections.keys():
            now = self.moved[old] = moves[old]
            self.collections[now] = replace(self.collections.pop(old), collection_key=now)

    def _as_stored_if_same(self, source: Source) -> Source:
        """A file that was only touched, copied or moved keeps its rows, under a new stamp."""
        old = self.stored.get(source.source)
        if old is None or old is source or old.source_id is None or source.status != "landed":
            return source
        alike = (old.encoding, old.size_bytes) == (source.encoding, source.size_bytes)
        if alike and old.digest == self.digest(source):
            return replace(old, stamp=source.stamp, status="landed", error=None, attempt=None)
        return source


def _moved_path(source: Source, moves: Mapping[str, str]) -> str | None:
    home = home_of(source)
    return moves[home] + source.source.removeprefix(home) if home in moves else None


def _ends_mid_line(source: Source) -> bool:
    if not source.source.endswith(".csv"):
        return False
    with Path(source.source).open("rb") as file:
        file.seek(max(0, (source.size_bytes or 0) - 2))
        return b"\n" not in file.read()
