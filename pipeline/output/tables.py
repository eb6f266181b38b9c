"""Rows as aligned plain text, for a terminal or an artifact."""

import sys
from collections.abc import Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table

from rooflake.quoting import printable


def text_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """Return the lines of a table, with numbers aligned on the right."""
    lines = [  # A cell with line feeds makes its row several lines high.
        line
        for row in (columns, *rows)
        for line in zip_longest(*(_cell(value).split("\n") for value in row), fillvalue="")
    ]
    table, texts = Table.grid(), []
    for index, (header, *cells) in enumerate(zip(*lines, strict=True)):
        width = max(map(cell_len, (header, *cells)))
        cells = [header, "-" * width, *cells]
        if any(isinstance(row[index], int | float | Decimal) for row in rows):
            cells = [" " * (width - cell_len(cell)) + cell for cell in cells]
        table.add_column(width=width + 2)  # rich's own padding would render each cell twice.
        texts.append(Segments(map(Segment, cells), new_lines=True))
    # Whole columns of plain segments render many times as fast as a row of text for each record.
    table.add_row(*texts)
    console = Console(width=sys.maxsize, markup=False, highlight=False, emoji=False)
    rendered = console.render_lines(table, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in rendered]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}" if 100 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, list):
        return "[" + ",".join(map(_cell, value)) + "]"
    return "" if value is None else printable(str(value))
