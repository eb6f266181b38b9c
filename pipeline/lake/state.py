"""A lake's manifest and ledger, as of one commit."""

from pathlib import Path

import duckdb
import polars as pl

from rooflake.lake import catalog
from rooflake.lake.manifest import Manifest, read_manifest
from rooflake.lake.store import Store
from rooflake.schema.ledger import COLLECTIONS, SOURCES, Collection, Source
from rooflake.schema.table import Table


class State:
    """Empty where there is no lake yet."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.store = Store(root)
        self.manifest = read_manifest(root) or Manifest()
        self.sources: dict[str, Source] = {
            it["source"]: Source(**it) for it in self.get(SOURCES).to_dicts()
        }
        self.collections: dict[str, Collection] = {
            it["collection_key"]: Collection(**it) for it in self.get(COLLECTIONS).to_dicts()
        }

    def get(self, table: Table) -> pl.DataFrame:
        """A table that is stored as one file."""
        return self.store.read(table, self.manifest.tables.get(table.name))

    def define_stored(self, connection: duckdb.DuckDBPyConnection) -> None:
        sources = self.sources.values()
        widths = {
            "number": max((len(it.number_names) for it in sources), default=0),
            "text": max((len(it.text_names) for it in sources), default=0),
        }
        catalog.define_stored(connection, self.manifest, self.store.folder, widths)
