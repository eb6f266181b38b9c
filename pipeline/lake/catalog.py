"""Build the DuckDB catalog: the files in `sql/`, over one `stored` view for each table."""

import glob
import re
import tempfile
import threading
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

from rooflake import sql
from rooflake.lake.comments import comments
from rooflake.lake.manifest import Manifest
from rooflake.schema.observations import ROWS
from rooflake.schema.stored import STORED
from rooflake.schema.table import Table

_BUILDING = threading.Lock()
_MACRO = re.compile(r"CREATE MACRO (\w+)")
_USE = re.compile(r"(?:FROM|JOIN) ([\w.]+)|(\w+)\(")


def start_blank_catalog() -> None:
    """Begin building it on another core, since DuckDB does that work outside Python's lock."""
    threading.Thread(target=blank_catalog).start()


def blank_catalog() -> bytes:
    """The file of a catalog that has every view, and no rows."""
    with _BUILDING:
        return _build_blank()


@cache
def _build_blank() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "blank.duckdb")
        with sql.connect(path) as connection:
            connection.begin()
            define_views(connection)
            connection.commit()
            connection.checkpoint()
        return path.read_bytes()


def define_stored(
    connection: duckdb.DuckDBPyConnection, manifest: Manifest, folder: Path, widths: dict[str, int]
) -> None:
    """Point `stored.*` at the manifest's files. `widths` is the most counters of each type."""
    definitions = ["CREATE SCHEMA IF NOT EXISTS stored"]
    for table in STORED:
        paths = [glob.escape(str(folder / name)) for name in manifest.files_of(table.name)]
        definitions.append(_stored_view(table, paths, widths if table is ROWS else {}))
    connection.execute(";".join(definitions))


def _stored_view(table: Table, paths: list[str], widths: dict[str, int]) -> str:
    types = {column.name: column.type for column in table.columns}
    selected = [f'"{name}"' for name in types]
    for prefix, width in widths.items():
        names = [f"{prefix}_{index}" for index in range(max(width, 1))]
        types |= dict.fromkeys(names, "DOUBLE" if prefix == "number" else "VARCHAR")
        selected.append(f"[{', '.join(names)}] AS {prefix}s")
    if paths:
        # With a schema, columns are matched by name, and those that a file lacks are NULL.
        schema = ", ".join(
            f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}"
            for name, kind in types.items()
        )
        files = ", ".join(map(sql.literal, paths))
        rows = f"read_parquet([{files}], schema = MAP {{{schema}}}, hive_partitioning = false)"
    else:
        nulls = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in types.items())
        rows = f"(SELECT {nulls} WHERE false)"
    return (
        f'CREATE OR REPLACE VIEW stored."{table.name}" AS SELECT {", ".join(selected)} FROM {rows}'
    )


def define_views(connection: duckdb.DuckDBPyConnection) -> None:
    """Create the macros and views, each after those that it reads, with their comments."""
    # Over empty tables, DuckDB binds them without opening a file.
    define_stored(connection, Manifest(), Path(), {"number": 0, "text": 0})
    definitions = dict(sql.definitions("macros"))
    for folder, schema in (("internal", "internal."), ("views", "")):
        for name, text in sql.definitions(folder).items():
            definitions[schema + name] = f"CREATE VIEW {schema}{name} AS\n{text}"
    owners = {name: name for name in definitions}
    owners |= {macro: name for name, it in definitions.items() for macro in _MACRO.findall(it)}
    needs = {
        name: {owners.get(read or called, name) for read, called in _USE.findall(text)} - {name}
        for name, text in definitions.items()
    }
    ordered = [definitions[name] for name in TopologicalSorter(needs).static_order()]
    connection.execute("\n;".join(["CREATE SCHEMA internal", *ordered]))
    connection.execute(";".join(comments(connection)))
