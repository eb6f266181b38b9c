"""Open a lake to read it."""

import filecmp
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from rooflake import sql
from rooflake.digests import code_version, pricing_version
from rooflake.errors import LakeError, UsageError
from rooflake.lake.manifest import CATALOG, DATA, Manifest, read_manifest

if TYPE_CHECKING:  # A query starts in half the time without polars.
    import polars as pl

    from rooflake.lake.change import Change

Location = str | os.PathLike[str] | None
Parameters = Sequence[Any] | Mapping[str, Any] | None


def lake_root(location: Location) -> Path:
    """The folder named, or else `ROOFLAKE_LAKE`, or else `./lake`."""
    root = Path(location or os.environ.get("ROOFLAKE_LAKE") or "lake").expanduser().resolve()
    if root.is_file():
        raise UsageError(f"{root} is a file; give the lake's folder")
    return root


class Lake:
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
        """A read-only connection to the lake as it is now. Later commits do not change it."""
        if manifest := self.republish():
            return sql.connect(self.root / DATA / manifest.catalog, read_only=True)
        return self._connect_in_memory()

    def republish(self) -> Manifest | None:
        """The manifest, once its catalog is in place. None if the lake cannot be written."""
        if self._is_published(manifest := self.manifest()):
            return manifest
        try:
            with self.transaction():
                pass  # Any commit rebuilds the catalog after a move, a crash or an upgrade.
        except LakeError:
            return None
        return self.manifest()

    def frame(self, query: str, parameters: Parameters = None) -> "pl.DataFrame":
        """Run SQL on the views."""
        import polars as pl

        with self.connect() as connection:
            return pl.DataFrame(connection.sql(query, params=parameters))

    def records(self, query: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        """Run SQL on the views, for a result small enough to hold as dictionaries."""
        with self.connect() as connection:
            result = connection.execute(query, parameters)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def collection(self, suffix: str) -> str:
        """The name of the one collection that has this name, or whose path ends in it."""
        found = self.records(sql.query("lake/collection_names"))
        return find_collection({it["collection_key"]: it["collection"] for it in found}, suffix)

    def prices_are_stale(self) -> bool:
        """Whether a model or a profile file has changed since the lake was last priced."""
        manifest = self.manifest()
        return manifest.pricing_version != pricing_version(manifest.profile_folders)

    def transaction(self) -> AbstractContextManager["Change"]:
        from rooflake.lake.change import transaction

        return transaction(self.root)

    def _is_published(self, manifest: Manifest) -> bool:
        current, public = self.root / DATA / manifest.catalog, self.root / CATALOG
        return (
            (manifest.root, manifest.code_version) == (str(self.root), code_version())
            and current.is_file()
            and public.is_file()
            and filecmp.cmp(current, public)
        )

    def _connect_in_memory(self) -> duckdb.DuckDBPyConnection:
        from rooflake.lake.catalog import define_views
        from rooflake.lake.state import State

        connection = sql.connect()
        define_views(connection)
        State(self.root).define_stored(connection)
        return connection


def open_lake(location: Location = None) -> Lake:
    """Open the lake in a folder: the one given, or else `ROOFLAKE_LAKE`, or else `./lake`."""
    lake = Lake(lake_root(location))
    lake.manifest()
    return lake


def find_collection(names: Mapping[str, str], suffix: str) -> str:
    """Pick from `names`, which maps keys to names. A file's extension may be left off."""
    suffix = suffix.rstrip("/")
    if suffix in names.values():
        return suffix
    path = str(Path(suffix).resolve())
    whole = [
        name
        for key, name in names.items()
        if key == path or any(it.endswith(f"/{suffix}") for it in (key, key.rpartition(".")[0]))
    ]
    found = whole or [name for key, name in names.items() if suffix and key.endswith(suffix)]
    if len(found) == 1:
        return found[0]
    problem = "fits several collections" if found else "is no collection; the lake has"
    listed = sorted(found or names.values())
    more = f" and {len(listed) - 12} more" if len(listed) > 12 else ""
    raise UsageError(f"'{suffix}' {problem}: {', '.join(listed[-12:]) or 'none'}{more}")
