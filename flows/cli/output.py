"""Results go to stdout, and notes to stderr."""

import csv
import decimal
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rooflake.flows.cli.options import RowFormat
from rooflake.quoting import printable, spreadsheet_text
lazy from rooflake.lake.lake import Lake, open_lake
lazy from rooflake.output.tables import text_table

_MOST_TABLE_ROWS = 1000


def say(result: str) -> None:
    print(printable(result))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def open_and_warn(location: Path) -> Lake:
    """Open a lake to read it, and say so if its modelled times are out of date."""
    lake = open_lake(location)
    if lake.prices_are_stale():
        note("Modelled times are stale: a model or device profile changed. Run `rooflake reprice`.")
    return lake


def print_records(records: Sequence[Mapping[str, Any]], format: RowFormat) -> None:
    columns = list(records[0]) if records else []
    print_rows(columns, (tuple(record.values()) for record in records), format)


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], format: RowFormat) -> None:
    """Print rows as they arrive, except for a table, which shows only the first thousand."""
    if format == "json":
        sys.stdout.write("[")
        for index, row in enumerate(rows):
            record = _for_json(dict(zip(columns, row, strict=True)))
            sys.stdout.write(",\n" * bool(index) + json.dumps(record, default=str))
        sys.stdout.write("]\n")
    elif format == "csv":
        cells = (map(_csv_cell, row) for row in chain([columns] if columns else [], rows))
        csv.writer(sys.stdout, lineterminator="\n").writerows(cells)
    elif columns:
        first = list(islice(rows, _MOST_TABLE_ROWS + 1))
        print("\n".join(text_table(columns, first[:_MOST_TABLE_ROWS])))
        if len(first) > _MOST_TABLE_ROWS:
            note(
                f"Only the first {_MOST_TABLE_ROWS:,} rows are shown; --format csv prints them all."
            )


def _for_json(value: Any) -> Any:
    """Return `value` with floats for decimals, and None for NaN and infinity, as JSON needs."""
    if isinstance(value, dict):
        return {str(key): _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    if isinstance(value, float | decimal.Decimal):
        return float(value) if math.isfinite(value) else None
    return value


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(_for_json(value), default=str, ensure_ascii=False)
    return spreadsheet_text(value) if isinstance(value, str) else value
