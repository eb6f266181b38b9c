"""Run a user's SQL, to stream its rows or to save them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb

from rooflake.errors import UsageError
from rooflake.lake.lake import Location, open_lake
from rooflake.quoting import FORMULA_START


@contextmanager
def _connected(lake: Location) -> Iterator[duckdb.DuckDBPyConnection]:
    with open_lake(lake).connect() as connection:
        try:
            yield connection
        except duckdb.Error as error:
            raise UsageError(str(error)) from error


@contextmanager
def query_rows(
    query: str, lake: Location = None
) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """Yield the column names, and the rows as they are computed."""
    with _connected(lake) as connection:
        result = connection.execute(query)
        columns: list[str] = []
        for name, *_ in result.description or ():
            # JSON would keep only one of two columns of the same name.
            columns.append(f"{name}_{len(columns)}" if name in columns else name)
        yield columns, chain.from_iterable(iter(lambda: result.fetchmany(10_000), []))


def save_query(query: str, to: str | Path, lake: Location = None) -> None:
    """Write the result to a `.parquet` file, or to a `.csv` file whose text stays text."""
    path = Path(to).absolute()
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"the name of {to} must end in .csv or .parquet")
    with _connected(lake) as connection:
        relation = connection.sql(query)
        if relation is None:
            raise UsageError("the statement gives no rows to write")
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".parquet":
            relation.write_parquet(str(path), compression="zstd")
            return
        columns = zip(relation.columns, relation.types, strict=True)
        relation.select(*(_as_cell(name, kind.id) for name, kind in columns)).write_csv(str(path))


def _as_cell(name: str, kind: str) -> duckdb.Expression:
    column = duckdb.SQLExpression('"' + name.replace('"', '""') + '"')
    if kind == "varchar":
        pattern, quoted = map(duckdb.ConstantExpression, (FORMULA_START, r"'\1"))
        column = duckdb.FunctionExpression("regexp_replace", column, pattern, quoted)
    return column.alias(name)
