"""Immutable parquet files, a manifest that lists them, and a DuckDB database of views."""
