"""A lake as of one commit, and a change to it, which readers see whole or not at all."""

import copy
import filecmp
import json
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
from rooflake.lake.database import blank_database, define_stored
from rooflake.lake.manifest import DATABASE, LOCK, MANIFEST, Manifest, read_manifest
from rooflake.lake.migrations import upgrade_files
from rooflake.lake.store import Store, sync
from rooflake.schema.sources import COLLECTIONS, SOURCES, Collection, Source
from rooflake.schema.table import Table


class Snapshot:
    """The manifest, sources and collections of the last commit. Empty if there is no lake yet."""

    def __init__(self, root: Path) -> None:
        self.root, self.store = root, Store(root)
        self.manifest = read_manifest(root) or Manifest()
        sources, collections = self.get(SOURCES).to_dicts(), self.get(COLLECTIONS).to_dicts()
        self.sources = {str(row["source"]): Source(**row) for row in sources}
        self.collections = {str(row["collection_key"]): Collection(**row) for row in collections}

    def get(self, table: Table) -> pl.DataFrame:
        """Read a table that is stored as one file."""
        return self.store.read(table, self.manifest.tables.get(table.name))


class Change(Snapshot):
    """A snapshot to edit inside `transaction`."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._before = copy.deepcopy(self.manifest)
        self._sources_before, self._collections_before = dict(self.sources), dict(self.collections)

    def put(self, table: Table, frame: pl.DataFrame) -> None:
        """Replace a table that is stored as one file."""
        frame = table.conform(frame)
        if not frame.equals(self.get(table)):
            self.manifest.tables[table.name] = self.store.write(table, frame)

    def _put_records(self, table: Table, now: Mapping[str, Any], old: Mapping[str, Any]) -> None:
        if now != old:
            self.put(table, pl.DataFrame([vars(now[key]) for key in sorted(now)], table.schema))

    def _commit(self) -> None:
        manifest = self.manifest
        self._put_records(SOURCES, self.sources, self._sources_before)
        self._put_records(COLLECTIONS, self.collections, self._collections_before)
        manifest.root, manifest.code_version = str(self.root), code_version()
        if manifest != self._before or not (self.store.folder / manifest.database).is_file():
            self._write_database()
            self._publish_manifest()
        self._publish_database()
        self.store.clear_unused(manifest)

    def _write_database(self) -> None:
        previous = self.store.folder / self._before.database
        path = self.store.new_file("database", ".duckdb")
        # Views bind late, so the same release can keep them and only re-point the stored tables.
        reuse = self._before.code_version == code_version() and previous.is_file()
        path.write_bytes(previous.read_bytes() if reuse else blank_database())
        with sql.connect(path) as connection:
            define_stored(connection.begin(), self.manifest, self.store.folder)
            connection.commit().checkpoint()
        sync(path)
        self.manifest.database = path.name

    def _publish_manifest(self) -> None:
        manifest, folder, present = self.manifest, self.store.folder, self.store.file_names()
        if missing := manifest.files() - present:
            path = folder / min(missing)
            raise LakeError(f"{path} is missing; restore it, or backfill into a new lake")
        superseded = self._before.files() - manifest.files()
        retired = manifest.retired | dict.fromkeys(superseded, time.time())
        manifest.retired = {name: when for name, when in retired.items() if name in present}
        draft = self.store.new_file("manifest", ".json")
        draft.write_text(json.dumps(manifest, default=vars), encoding="utf-8")
        sync(draft)
        sync(folder)
        self.store.written.clear()
        draft.replace(self.root / MANIFEST)
        sync(self.root)

    def _publish_database(self) -> None:
        """Copy the manifest's database to `lake.duckdb`, where other DuckDB clients find it."""
        current, public = self.store.folder / self.manifest.database, self.root / DATABASE
        if not (public.exists() and filecmp.cmp(current, public)):
            # A copy, since a client that opens it for writing locks others out.
            draft = self.store.new_file("database", ".duckdb")
            shutil.copy2(current, draft)
            sync(draft)
            # A log left by such a client would make the new file unopenable.
            (self.root / f"{DATABASE}.wal").unlink(missing_ok=True)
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
                upgrade_files(change.manifest, change.store)
                yield change
                change._commit()
