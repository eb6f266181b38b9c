"""Build the lake's DuckDB database: the files in `sql/`, over one `stored` view for each table."""

import glob
import re
import tempfile
import threading
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

from rooflake import sql
from rooflake.lake.manifest import Manifest
from rooflake.schema import STORED
from rooflake.schema.recorded import ROWS
from rooflake.schema.sources import SOURCES
from rooflake.schema.table import Table

_BUILDING = threading.Lock()
_MACRO = re.compile(r"CREATE MACRO (\w+)")
_USE = re.compile(r"(?i)\b(?:FROM|JOIN)\s+([\w.]+)|(\w+)\(")


def blank_database() -> bytes:
    """Return the content of a database file that has every view, and no rows."""
    with _BUILDING:  # A second caller waits for the first, and gets its result.
        return _build_blank()


@cache
def _build_blank() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "blank.duckdb")
        with sql.connect(path) as connection:
            define_views(connection.begin())
            connection.commit().checkpoint()
        return path.read_bytes()


def define_stored(connection: duckdb.DuckDBPyConnection, manifest: Manifest, folder: Path) -> None:
    """Point the `stored.*` views at the manifest's files in `folder`."""

    def paths_of(table: Table) -> list[str]:
        return [glob.escape(str(folder / name)) for name in manifest.files_of(table.name)]

    counters = {"number": 0, "text": 0}  # The most counter columns of each type in any source.
    if paths := paths_of(SOURCES):
        sources = connection.read_parquet(paths, hive_partitioning=False)
        numbers, texts = sources.max("len(number_names), len(text_names)").fetchall()[0]
        counters = {"number": numbers or 0, "text": texts or 0}
    views = [
        _stored_view(table, paths_of(table), counters if table is ROWS else {}) for table in STORED
    ]
    connection.execute(";".join(["CREATE SCHEMA IF NOT EXISTS stored", *views]))


def _stored_view(table: Table, paths: list[str], counters: dict[str, int]) -> str:
    types = table.sql_types
    selected = [f'"{name}"' for name in types]
    for prefix, count in counters.items():
        names = [f"{prefix}_{index}" for index in range(max(count, 1))]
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
    columns = ", ".join(selected)
    return f'CREATE OR REPLACE VIEW stored."{table.name}" AS SELECT {columns} FROM {rows}'


def define_views(connection: duckdb.DuckDBPyConnection) -> None:
    """Create the macros and views, each after those that it reads, with their comments."""
    # Over empty tables, DuckDB binds them without opening a file.
    define_stored(connection, Manifest(), Path())
    definitions = dict(sql.definitions("macros"))
    for folder, schema in (("internal", "internal."), ("views", "")):
        for name, text in sql.definitions(folder).items():
            definitions[schema + name] = f"CREATE VIEW {schema}{name} AS\n{text}"
    owners = {name: name for name in definitions}
    owners |= {macro: name for name, text in definitions.items() for macro in _MACRO.findall(text)}
    uncommented = {name: re.sub("--.*", "", text) for name, text in definitions.items()}
    needs = {
        name: {owners.get(read or called, name) for read, called in _USE.findall(code)} - {name}
        for name, code in uncommented.items()
    }
    ordered = [definitions[name] for name in TopologicalSorter(needs).static_order()]
    connection.execute("\n;".join(["CREATE SCHEMA internal", *ordered]))
    connection.execute(";".join(_comments(connection)))


def _comments(connection: duckdb.DuckDBPyConnection) -> list[str]:
    """Return the `COMMENT ON` statements for the views and their columns."""
    statements, by_view = [], {}
    for view, text in sql.definitions("views").items():
        # A view's file opens with its grain, then `-- column: meaning` for what is new in it.
        preamble = re.sub(r"\n--  +", " ", re.split(r"\n(?!--)", text, maxsplit=1)[0])
        grain = preamble.partition("\n")[0].removeprefix("-- ")
        statements.append(f"COMMENT ON VIEW {view} IS {sql.literal(grain)}")
        by_view[view] = dict(re.findall(r"(?m)^-- (\w+): (.*)", preamble))
    # A column that its view does not explain means what it means elsewhere.
    elsewhere = {name: text for meanings in by_view.values() for name, text in meanings.items()}
    for table in reversed(STORED):
        declared = {column.name: column.meaning for column in table.columns}
        elsewhere |= declared
        if table.name in by_view:
            by_view[table.name] = declared | by_view[table.name]
    elsewhere |= by_view["collections"] | by_view["ops"]
    for view, column in connection.execute(sql.query("lake/view_columns")).fetchall():
        if meaning := by_view[view].get(column) or elsewhere.get(column):
            statements.append(f'COMMENT ON COLUMN {view}."{column}" IS {sql.literal(meaning)}')
    return statements
