"""How a stored table is declared."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

_POLARS_TYPES: dict[str, pl.DataType] = {
    "BIGINT": pl.Int64(),
    "BOOLEAN": pl.Boolean(),
    "DATE": pl.Date(),
    "DOUBLE": pl.Float64(),
    "VARCHAR": pl.String(),
}


@dataclass(frozen=True)
class Column:
    """A column's name (which ends in its unit), DuckDB type and meaning."""

    name: str
    type: str
    meaning: str

    @property
    def dtype(self) -> pl.DataType:
        element = _POLARS_TYPES[self.type.removesuffix("[]")]
        return pl.List(element) if self.type.endswith("[]") else element


@dataclass(frozen=True)
class Table:
    """A set of columns. Views read a stored one as `stored.<name>`."""

    name: str
    columns: tuple[Column, ...]

    @cached_property
    def schema(self) -> pl.Schema:
        return pl.Schema({column.name: column.dtype for column in self.columns})

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return exactly this table's columns; those that `frame` lacks are NULL."""
        present = frame.schema
        return frame.with_columns(
            (pl.col(name) if name in present else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in self.schema.items()
            if present.get(name) != dtype
        )[self.schema.names()]
