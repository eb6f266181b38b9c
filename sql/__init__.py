"""Views, macros and queries, one to a file."""

from functools import cache
from pathlib import Path

import duckdb

_FOLDER = Path(__file__).parent


@cache
def statements(folder: str) -> dict[str, str]:
    """The text of each file in `views`, `staging`, `macros` or `queries`, by its name."""
    files = sorted((_FOLDER / folder).glob("*.sql"))
    return {file.stem: file.read_text(encoding="utf-8") for file in files}


def query(name: str) -> str:
    return statements("queries")[name]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def connect(path: Path | None = None, *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    """Open a database that never downloads an extension, and that DuckDB 1 can read too."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "storage_compatibility_version": "v1.0.0",
    }
    return duckdb.connect(path or ":memory:", read_only=read_only, config=config)
