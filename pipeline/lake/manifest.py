"""`manifest.json`: the list of files that make up the lake. Replacing it is the commit."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rooflake.errors import LakeError
from rooflake.lake.migrations import FORMAT_VERSION, upgrade_manifest

MANIFEST = "manifest.json"
DATABASE = "lake.duckdb"
DATA = "data"
LOCK = ".lock"


@dataclass(frozen=True)
class Segment:
    """A bounded number of rows of one input format, with their descriptions and prices."""

    format: str
    rows: int
    descriptions: int
    files: dict[str, str]
    """The file that holds each table's part."""
    priced_with: dict[str, str]
    """For each source id in it, a digest of the model, profile and budget that priced it."""
    groups: list[list[Any]]
    """Each distinct `devices.tables.Group` of its collectives."""

    @property
    def source_ids(self) -> list[int]:
        return list(map(int, self.priced_with))


@dataclass
class Manifest:
    rooflake_format: int = FORMAT_VERSION
    """The format of the lake's files. It stays an older one until a transaction migrates them."""
    root: str = ""
    """Where the lake was when its database, which holds absolute paths, was written."""
    database: str = ""
    code_version: str = ""
    pricing_version: str = ""
    tables: dict[str, str] = field(default_factory=dict)
    segments: list[Segment] = field(default_factory=list)
    profile_folders: list[str] = field(default_factory=list)
    profiles: list[dict[str, Any]] = field(default_factory=list)
    """The user's device profiles, which stay known when their files are gone."""
    warp_roles: list[dict[str, Any]] = field(default_factory=list)
    retired: dict[str, float] = field(default_factory=dict)
    """When each superseded file left the lake."""

    def files_of(self, table: str) -> list[str]:
        parts = (self.tables, *(segment.files for segment in self.segments))
        return [files[table] for files in parts if table in files]

    def files(self) -> set[str]:
        parts = (self.tables, *(segment.files for segment in self.segments))
        return {name for files in parts for name in files.values()} | ({self.database} - {""})


def belongs_to_a_lake(path: Path) -> bool:
    """Tell whether `path` is a lake's own file or folder, which a scan must leave out."""
    has_the_name = path.name in (DATA, MANIFEST, DATABASE)
    return has_the_name and path.with_name(MANIFEST).exists() and path.with_name(LOCK).exists()


def read_manifest(root: Path) -> Manifest | None:
    """Return the lake's manifest, or None if there is no lake here yet."""
    path = root / MANIFEST
    try:
        content = json.loads(path.read_bytes())
        if content["rooflake_format"] > FORMAT_VERSION:
            raise LakeError(
                f"{root} has lake format {content['rooflake_format']}, which is newer than this "
                f"rooflake reads ({FORMAT_VERSION}); upgrade rooflake"
            )
        upgrade_manifest(content)
        segments = [Segment(**fields) for fields in content["segments"]]
        return Manifest(**content | {"segments": segments})
    except FileNotFoundError:
        if (root / DATABASE).exists() and not path.exists():
            raise LakeError(
                f"{root} has a {DATABASE} but no {MANIFEST}; restore that, or choose another --lake"
            ) from None
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise LakeError(
            f"{path} is not a rooflake manifest ({error!r}); restore it, or choose another --lake"
        ) from error
