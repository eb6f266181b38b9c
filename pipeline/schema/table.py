"""How a stored table is declared."""

import datetime
from collections.abc import Mapping
from functools import cached_property
from types import UnionType
from typing import NamedTuple, get_args, get_type_hints

lazy import polars as pl  # The views are built from these declarations while it is imported.

_SQL_TYPES = {
    int: "BIGINT",
    bool: "BOOLEAN",
    datetime.date: "DATE",
    float: "DOUBLE",
    str: "VARCHAR",
    list[int]: "BIGINT[]",
    list[str]: "VARCHAR[]",
}


class Column(NamedTuple):
    """A column's name (which ends in its unit), DuckDB type and meaning."""

    name: str
    type: str
    meaning: str


class Table:
    """A set of columns. Views read a stored one as `stored.<name>`.

    Each of `records` is a further column: a struct of that table's columns.
    """

    def __init__(self, name: str, *columns: Column, records: tuple[Table, ...] = ()) -> None:
        self.name, self.columns, self.records = name, columns, records

    @classmethod
    def of(cls, name: str, record: type) -> Table:
        """Return the table of a dataclass whose fields are `Annotated` with their meanings."""
        columns = []
        for field, hint in get_type_hints(record, include_extras=True).items():
            kind, meaning = get_args(hint)
            if isinstance(kind, UnionType):
                kind = get_args(kind)[0]
            columns.append(Column(field, _SQL_TYPES[kind], meaning))
        return cls(name, *columns)

    @property
    def sql_types(self) -> dict[str, str]:
        types = {column.name: column.type for column in self.columns}
        for record in self.records:
            fields = ", ".join(f'"{column.name}" {column.type}' for column in record.columns)
            types[record.name] = f"STRUCT({fields})"
        return types

    @cached_property
    def schema(self) -> pl.Schema:
        python_types = {name: kind for kind, name in _SQL_TYPES.items()}
        plain = {column.name: python_types[column.type] for column in self.columns}
        structs = {record.name: pl.Struct(record.schema) for record in self.records}
        return pl.DataFrame(schema={**plain, **structs}).schema

    def empty(self) -> pl.DataFrame:
        return self.schema.to_frame()

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return `frame` with this table's columns and types. Those that it lacks are NULL."""
        present = frame.schema
        self._refuse_unknown(present)
        return frame.with_columns(
            (pl.col(name) if name in present else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in self.schema.items()
            if present.get(name) != dtype
        )[self.schema.names()]

    def pick(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return this table's columns from a wider frame, which must have them all."""
        return self.conform(frame[self.schema.names()])

    def record(self, fields: Mapping[str, pl.Expr | pl.Series]) -> pl.Expr:
        """Return a struct column of this table's name and columns. Missing fields are NULL."""
        self._refuse_unknown(fields)
        if not fields:
            return pl.lit(None, pl.Struct(self.schema)).alias(self.name)
        return pl.struct(
            fields.get(name, pl.lit(None)).cast(dtype, strict=False).alias(name)
            for name, dtype in self.schema.items()
        ).alias(self.name)

    def _refuse_unknown(self, columns: Mapping[str, object]) -> None:
        # Otherwise a misspelt column would be dropped, and the real one filled with NULLs.
        if unknown := columns.keys() - self.schema.keys():
            raise KeyError(f"the table {self.name} has no column {', '.join(sorted(unknown))}")
