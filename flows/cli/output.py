"""Results go to stdout, and notes to stderr."""

import csv
import decimal
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from rooflake.flows.cli.options import RowFormat
from rooflake.lake.lake import Lake, Location, open_lake
from rooflake.output.tables import text_table
from rooflake.quoting import printable, spreadsheet_text

_MOST_TABLE_ROWS = 1000


def note(text: str, *, result: bool = False) -> None:
    print(printable(text), file=sys.stdout if result else sys.stderr)


def opened(location: Location) -> Lake:
    """Open a lake to read it, and say so if its prices are out of date."""
    lake = open_lake(location)
    if lake.prices_are_stale():
        note("Prices are stale: a model or device profile has changed. Run `rooflake reprice`.")
    return lake


def print_records(records: Sequence[Mapping[str, Any]], format: RowFormat) -> None:
    columns = list(records[0]) if records else []
    print_rows(columns, (tuple(it.values()) for it in records), format)


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], format: RowFormat) -> None:
    """Print rows as they arrive, except for a table, which shows only the first thousand."""
    if format == "json":
        sys.stdout.write("[")
        for at, row in enumerate(rows):
            record = _plain(dict(zip(columns, row, strict=True)))
            sys.stdout.write(",\n" * bool(at) + json.dumps(record, default=str))
        sys.stdout.write("]\n")
    elif format == "csv":
        cells = (map(_csv_cell, row) for row in chain([columns] if columns else [], rows))
        csv.writer(sys.stdout, lineterminator="\n").writerows(cells)
    elif columns:
        _print_table(columns, list(islice(rows, _MOST_TABLE_ROWS + 1)))


def _plain(value: Any) -> Any:
    """JSON has no decimals, NaN or infinity."""
    if isinstance(value, dict):
        return {str(key): _plain(it) for key, it in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(it) for it in value]
    if isinstance(value, float | decimal.Decimal):
        return float(value) if math.isfinite(value) else None
    return value


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(_plain(value), default=str, ensure_ascii=False)
    return spreadsheet_text(value) if isinstance(value, str) else value


def _print_table(columns: Sequence[str], rows: list[Sequence[Any]]) -> None:
    print("\n".join(text_table(columns, rows[:_MOST_TABLE_ROWS])))
    if len(rows) > _MOST_TABLE_ROWS:
        note(f"Only the first {_MOST_TABLE_ROWS:,} rows are shown; --format csv prints them all.")
