"""Compare the files on disk with the lake's sources: what is new, changed, moved or the same."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rooflake.digests import code_version
from rooflake.discover.duplicates import moved_collection, moved_files
from rooflake.discover.files import Found, changed_at, current_stamp, digests_of, inspect_file
from rooflake.errors import SourceError
from rooflake.read.file import is_compressed
from rooflake.schema.sources import Collection, Source

_MID_LINE_SETTLE_FACTOR = 12


@dataclass
class Scan:
    found: Found
    stored: dict[str, Source]
    """The lake's sources by path, with those that moved under their new paths."""
    collections: dict[str, Collection]
    seen: dict[str, Source] = field(default_factory=dict)
    """Each file found. One that shows no change is the very record that `stored` has."""
    moved: dict[str, str] = field(default_factory=dict)
    """The new path of each moved source, and the new key of each moved collection."""
    assigned_by_default: set[str] = field(default_factory=set)
    unsettled: list[str] = field(default_factory=list)
    """Files that are still being written."""
    _digests: dict[str, dict[str, Any]] = field(default_factory=dict)

    def inspect_files(self, encoding: str | None, settle_seconds: float, *, force: bool) -> None:
        """Fill `seen`, `unsettled` and `moved`."""
        self.seen = {str(path): self._inspect(path, encoding, force) for path in self.found.files}
        if settle_seconds:
            self._leave_out_unsettled(settle_seconds)
        self._follow_moves()
        if not force:
            self.seen = {path: self._stored_if_same(source) for path, source in self.seen.items()}

    def is_new_or_changed(self, source: Source) -> bool:
        return source is not self.stored.get(source.source)

    def must_land(self, path: str) -> bool:
        """Tell whether a file may not just be skipped: it was asked for by name, or had rows."""
        old = self.stored.get(path)
        return path in self.found.roots or (old is not None and old.source_id is not None)

    def same_content(self, one: Source, other: Source) -> bool:
        compressed = is_compressed(one.source) or is_compressed(other.source)
        if one.size_bytes != other.size_bytes and not compressed:
            return False
        return bool(self._digests_of(one)["digest"] == self._digests_of(other)["digest"])

    def _digests_of(self, source: Source) -> dict[str, Any]:
        if source.digest:
            return {"digest": source.digest, "sidecar_digest": source.sidecar_digest}
        if source.source not in self._digests:
            try:
                self._digests[source.source] = digests_of(source)
            except OSError, SourceError:  # Equal to no other; the read will report the fault.
                self._digests[source.source] = {"digest": source.source}
        return self._digests[source.source]

    def vanished(self) -> list[str]:
        """Return the paths that are gone and had no rows. A deleted file's rows stay."""
        roots = tuple(f"{root}/" for root in self.found.roots)
        present = {*map(str, self.found.files), *self.found.unreachable}
        rowless = (path for path, source in self.stored.items() if source.source_id is None)
        return [path for path in rowless if path not in present and f"{path}/".startswith(roots)]

    def _inspect(self, path: Path, encoding: str | None, force: bool) -> Source:
        old = self.stored.get(str(path))
        encoding = encoding or (old.encoding if old and old.source_id else None)
        if old and old.stamp and not force and old.encoding == encoding:
            already_tried = old.attempt == code_version() and old.source not in self.found.roots
            if (old.status == "landed" or already_tried) and old.stamp == current_stamp(old):
                return old
        return inspect_file(path, encoding, must_land=self.must_land(str(path)))

    def _leave_out_unsettled(self, seconds: float) -> None:
        """Wait until the newest file is `seconds` old, and leave out those that changed again."""
        changed = filter(self.is_new_or_changed, self.seen.values())
        written = {source.source: changed_at(source.stamp) for source in changed if source.stamp}
        time.sleep(min(seconds, max(0, max(written.values(), default=0) + seconds - time.time())))
        for path, when in written.items():
            source = self.seen[path]
            # A writer that has paused in the middle of a line gets longer.
            recent = abs(time.time() - when) < _MID_LINE_SETTLE_FACTOR * seconds
            if source.stamp != current_stamp(source) or (recent and _ends_mid_line(source)):
                self.unsettled.append(self.seen.pop(path).source)

    def _follow_moves(self) -> None:
        unknown = (source for path, source in self.seen.items() if path not in self.stored)
        new = [source for source in unknown if source.format]
        moves = moved_files(new, self.stored.values(), self.same_content) if new else {}
        members: dict[str, list[Source]] = {self.stored[path].collection_key: [] for path in moves}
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

    def _stored_if_same(self, source: Source) -> Source:
        """Return the stored record under the new stamp, if the file was only touched or moved."""
        old = self.stored.get(source.source)
        if old is None or old is source or old.source_id is None or source.status != "landed":
            return source
        fields = ("encoding", "size_bytes", "rank")
        alike = all(getattr(old, name) == getattr(source, name) for name in fields)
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
