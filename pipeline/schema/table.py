"""How a stored table is declared."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from functools import cached_property
from types import UnionType
from typing import TYPE_CHECKING, Union, get_args, get_origin, get_type_hints

if TYPE_CHECKING:  # The catalog is built from these declarations while polars is being imported.
    import polars as pl

_SQL_TYPES = {
    int: "BIGINT",
    bool: "BOOLEAN",
    datetime.date: "DATE",
    float: "DOUBLE",
    str: "VARCHAR",
    list[int]: "BIGINT[]",
    list[str]: "VARCHAR[]",
}


@dataclass(frozen=True)
class Column:
    """A column's name (which ends in its unit), DuckDB type and meaning."""

    name: str
    type: str
    meaning: str


@dataclass(frozen=True)
class Table:
    """A set of columns. Views read a stored one as `stored.<name>`."""

    name: str
    columns: tuple[Column, ...]

    @classmethod
    def of(cls, name: str, record: type) -> Table:
        """The table of a dataclass whose fields are `Annotated` with their meanings."""
        columns = []
        for field, hint in get_type_hints(record, include_extras=True).items():
            kind, meaning = get_args(hint)
            if get_origin(kind) in (Union, UnionType):
                kind = get_args(kind)[0]
            columns.append(Column(field, _SQL_TYPES[kind], meaning))
        return cls(name, tuple(columns))

    @cached_property
    def schema(self) -> pl.Schema:
        import polars as pl

        python_types = {name: kind for kind, name in _SQL_TYPES.items()}
        return pl.DataFrame(schema={it.name: python_types[it.type] for it in self.columns}).schema

    def empty(self) -> pl.DataFrame:
        return self.schema.to_frame()

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return exactly this table's columns; those that `frame` lacks are NULL."""
        import polars as pl

        present = frame.schema
        return frame.with_columns(
            (pl.col(name) if name in present else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in self.schema.items()
            if present.get(name) != dtype
        )[self.schema.names()]
