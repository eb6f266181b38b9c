"""Digests of rooflake's own files, so that no change to a model or a view goes unnoticed."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import xxhash

import rooflake
import rooflake.sql

_PACKAGE = Path(rooflake.__file__).parent
_SQL = Path(rooflake.sql.__file__).parent
_MODEL_FOLDERS = ("tensors", "hbm", "work", "devices", "price", "launch")
_MODEL_SQL = ("macros/price.sql", "macros/weakest_basis.sql", "queries/price_work.sql")


def digest_of(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(parts).encode())


def bytes_digest(parts: Iterable[bytes]) -> str:
    digest = xxhash.xxh3_128()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def files_digest(files: Iterable[Path]) -> str:
    return bytes_digest(map(Path.read_bytes, files))


@cache
def _folder_digest(folder: Path) -> str:
    files = (path for path in folder.rglob("*") if path.suffix in (".py", ".sql", ".toml"))
    return files_digest(sorted(files))


def code_version() -> str:
    """Return a digest of all of rooflake's code and SQL."""
    return digest_of(_folder_digest(_PACKAGE), _folder_digest(_SQL))


def model_version() -> str:
    """Return the release, and a digest of the built-in files that decide modelled times."""
    return f"{rooflake.__version__}+{_model_digest()[:8]}"


@cache
def _model_digest() -> str:
    folders = (_folder_digest(_PACKAGE / name) for name in _MODEL_FOLDERS)
    op_tables = sorted(_PACKAGE.glob("read/*/op_*.py"))
    files = [_PACKAGE / "stages.py", *op_tables, *(_SQL / name for name in _MODEL_SQL)]
    return digest_of(*folders, files_digest(files))


def pricing_version(profile_folders: Iterable[str]) -> str:
    """Return a digest of the models and of the files in the user's profile folders."""
    files = [file for folder in profile_folders for file in sorted(Path(folder).glob("*.toml"))]
    return digest_of(model_version(), files_digest(files))
