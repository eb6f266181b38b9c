"""One change to a lake, which readers see whole or not at all."""

import copy
import filecmp
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from rooflake import sql
from rooflake.digests import code_version
from rooflake.errors import LakeError
from rooflake.lake import catalog
from rooflake.lake.manifest import CATALOG, LOCK, MANIFEST, read_manifest
from rooflake.lake.state import State
from rooflake.lake.store import Store, sync
from rooflake.schema.ledger import COLLECTIONS, SOURCES
from rooflake.schema.table import Table


class Change(State):
    """The lake's latest state, to edit inside `transaction`."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._before = copy.deepcopy(self.manifest)
        self._ledger_before = dict(self.sources), dict(self.collections)

    def put(self, table: Table, frame: pl.DataFrame) -> None:
        """Replace a table that is stored as one file."""
        frame = table.conform(frame)
        if not frame.equals(self.get(table)):
            self.manifest.tables[table.name] = self.store.write(table, frame)

    def _put_records(self, table: Table, now: Mapping[str, Any], old: Mapping[str, Any]) -> None:
        if now != old:
            self.put(table, pl.DataFrame([vars(now[key]) for key in sorted(now)], table.schema))

    def _commit(self) -> None:
        manifest, before = self.manifest, self._before
        self._put_records(SOURCES, self.sources, self._ledger_before[0])
        self._put_records(COLLECTIONS, self.collections, self._ledger_before[1])
        manifest.root, manifest.code_version = str(self.root), code_version()
        if manifest != before or not (self.store.folder / manifest.catalog).is_file():
            self._write_catalog()
            self._swap_manifest()
        self._swap_catalog()
        self.store.clear_unused(manifest)

    def _write_catalog(self) -> None:
        previous = self.store.folder / self._before.catalog
        path = self.store.new_file("catalog", ".duckdb")
        # Views bind late, so the same release can keep them and only re-point the stored tables.
        reuse = self._before.code_version == code_version() and previous.is_file()
        path.write_bytes(previous.read_bytes() if reuse else catalog.blank_catalog())
        with sql.connect(path) as connection:
            connection.begin()
            self.define_stored(connection)
            connection.commit()
            connection.checkpoint()
        sync(path)
        self.manifest.catalog = path.name

    def _swap_manifest(self) -> None:
        manifest, folder = self.manifest, self.store.folder
        present = {it.name for it in folder.iterdir()}
        if missing := manifest.files() - present:
            raise LakeError(
                f"{folder / min(missing)} is missing; restore it, or backfill into a new lake"
            )
        retired = manifest.retired | dict.fromkeys(
            self._before.files() - manifest.files(), time.time()
        )
        manifest.retired = {name: when for name, when in retired.items() if name in present}
        draft = self.store.new_file("manifest", ".json")
        draft.write_text(manifest.to_json(), encoding="utf-8")
        sync(draft)
        sync(folder)
        self.store.written.clear()
        draft.replace(self.root / MANIFEST)
        sync(self.root)

    def _swap_catalog(self) -> None:
        """`lake.duckdb` is a copy, since a client that opens it for writing locks others out."""
        current, public = self.store.folder / self.manifest.catalog, self.root / CATALOG
        if not (public.exists() and filecmp.cmp(current, public)):
            draft = self.store.new_file("catalog", ".duckdb")
            shutil.copy2(current, draft)
            sync(draft)
            # A log left by such a client would make the new file unopenable.
            (self.root / f"{CATALOG}.wal").unlink(missing_ok=True)
            draft.replace(public)


@contextmanager
def transaction(root: Path) -> Iterator[Change]:
    """Edit the lake under its lock, creating it if need be. An exception leaves it as it was."""
    read_manifest(root)  # Refuse a folder that is not ours before putting a lock file in it.
    with Store(root).undone_on_failure():
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / LOCK):
            change = Change(root)
            with change.store.undone_on_failure():
                yield change
                change._commit()
