"""Open a lake to read it."""

import filecmp
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import duckdb
lazy import polars as pl  # A query starts in half the time without it.

from rooflake import sql
from rooflake.digests import code_version, pricing_version
from rooflake.errors import LakeError, UsageError
from rooflake.lake.manifest import DATA, DATABASE, Manifest, read_manifest
lazy from rooflake.lake.change import Change, transaction
lazy from rooflake.lake.database import define_stored, define_views

Location = str | os.PathLike[str] | None
Parameters = Sequence[Any] | Mapping[str, Any] | None


def lake_root(location: Location) -> Path:
    """Return the folder named, or else `ROOFLAKE_LAKE`, or else `./lake`."""
    root = Path(location or os.environ.get("ROOFLAKE_LAKE") or "lake").expanduser().resolve()
    if root.is_file():
        raise UsageError(f"{root} is a file; give the lake's folder")
    return root


class Lake:
    """A lake's folder. Each call sees its latest commit."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def __fspath__(self) -> str:
        return str(self.root)

    def manifest(self) -> Manifest:
        manifest = read_manifest(self.root)
        if manifest is None:
            raise LakeError(f"there is no lake at {self.root}; give --lake, or backfill one")
        return manifest

    def connect(self) -> duckdb.DuckDBPyConnection:
        """Return a read-only connection to the lake as it is now, which no later commit changes."""
        if manifest := self.republish():
            return sql.connect(self.root / DATA / manifest.database, read_only=True)
        connection = sql.connect()  # The lake cannot be written, so its views are built in memory.
        define_views(connection)
        define_stored(connection, self.manifest(), self.root / DATA)
        return connection

    def republish(self) -> Manifest | None:
        """Bring the database up to date. Return the manifest, or None if that cannot be written."""
        if self._is_published(manifest := self.manifest()):
            return manifest
        if not os.access(self.root, os.W_OK):
            return None
        try:
            with self.transaction():
                pass  # Any commit rebuilds the database after a move, a crash or an upgrade.
        except LakeError:
            return None
        return self.manifest()

    def frame(self, query: str, parameters: Parameters = None) -> pl.DataFrame:
        """Run SQL on the views, and return the result as a polars frame."""
        with self.connect() as connection:
            frame: pl.DataFrame = connection.sql(query, params=parameters).pl()
        return frame

    def records(self, query: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        """Run SQL on the views, for a result small enough to hold as dictionaries."""
        with self.connect() as connection:
            result = connection.execute(query, parameters)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def collection(self, suffix: str) -> str:
        """Return the name of the one collection that has this name, or whose path ends in it."""
        rows = self.records(sql.query("lake/collection_names"))
        return find_collection({row["collection_key"]: row["collection"] for row in rows}, suffix)

    def prices_are_stale(self) -> bool:
        """Tell whether a model or a profile file has changed since the lake was last priced."""
        manifest = self.manifest()
        return manifest.pricing_version != pricing_version(manifest.profile_folders)

    def transaction(self) -> AbstractContextManager[Change]:
        return transaction(self.root)

    def _is_published(self, manifest: Manifest) -> bool:
        current, public = self.root / DATA / manifest.database, self.root / DATABASE
        if (manifest.root, manifest.code_version) != (str(self.root), code_version()):
            return False
        return current.is_file() and public.is_file() and filecmp.cmp(current, public)


def open_lake(location: Location = None) -> Lake:
    """Open the lake in a folder: the one given, or else `ROOFLAKE_LAKE`, or else `./lake`."""
    lake = Lake(lake_root(location))
    lake.manifest()
    return lake


def find_collection(names: Mapping[str, str], suffix: str) -> str:
    """Return the one collection name that `suffix` fits. `names` maps keys to names."""
    suffix = suffix.rstrip("/")
    if suffix in names.values():
        return suffix
    path, ending = str(Path(suffix).resolve()), f"/{suffix}"
    whole = [  # Whole parts of a path, with or without a file's extension.
        name
        for key, name in names.items()
        if key == path or key.endswith(ending) or key.rpartition(".")[0].endswith(ending)
    ]
    found = whole or [name for key, name in names.items() if suffix and key.endswith(suffix)]
    if len(found) == 1:
        return found[0]
    problem = "fits several collections" if found else "is no collection; the lake has"
    listed = sorted(found or names.values())
    more = f" and {len(listed) - 12} more" if len(listed) > 12 else ""
    raise UsageError(f"'{suffix}' {problem}: {', '.join(listed[-12:]) or 'none'}{more}")
