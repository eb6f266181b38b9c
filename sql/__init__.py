"""Views, macros and queries, one to a file."""

import re
from pathlib import Path

import duckdb

_FOLDER = Path(__file__).parent

BASES = tuple(re.findall(r"'(\w+)'", (_FOLDER / "macros/weakest_basis.sql").read_text("utf-8")))
"""The values of the column `basis`, from the most certain to the least."""


def definitions(folder: str) -> dict[str, str]:
    """Return the text of each file in `views`, `internal` or `macros`, by its name."""
    files = sorted((_FOLDER / folder).glob("*.sql"))
    return {file.stem: file.read_text(encoding="utf-8") for file in files}


def query(name: str) -> str:
    """Return the text of a file in `queries`, such as `report/summary`."""
    return (_FOLDER / "queries" / f"{name}.sql").read_text(encoding="utf-8")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def connect(path: Path | None = None, *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    """Open a database that never downloads an extension, and that DuckDB 1 can read too."""
    return duckdb.connect(
        path or ":memory:",
        read_only=read_only,
        config={"autoinstall_known_extensions": False, "storage_compatibility_version": "v1.0.0"},
    )
