"""Rows as aligned plain text, for a terminal or an artifact."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from rich.cells import cell_len

from rooflake.quoting import printable


def text_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    lines = [[printable(it) for it in columns], *([_cell(it) for it in row] for row in rows)]
    widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    numeric = [
        any(isinstance(row[at], int | float | Decimal) for row in rows)
        for at in range(len(columns))
    ]

    def padded(cell: str, at: int) -> str:
        gap = " " * (widths[at] - cell_len(cell))
        return gap + cell if numeric[at] else cell + gap

    return ["  ".join(padded(cell, at) for at, cell in enumerate(line)).rstrip() for line in lines]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}" if 100 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, list):
        return "[" + ",".join(map(_cell, value)) + "]"
    return "" if value is None else printable(str(value))
