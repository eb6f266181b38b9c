"""Write docs/views.md from the comments in the catalog."""

import tempfile
from pathlib import Path

import rooflake

PAGE = Path(__file__).parents[1] / "docs/views.md"
OPENING = """# Views

Units end a column's name, and unknown is NULL. A column is explained where it first appears, or
where it differs. DuckDB has the same text, in the `comment` of `duckdb_columns()`.
"""
VIEWS = "SELECT view_name, comment FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"
COLUMNS = """
    SELECT column_name, comment FROM duckdb_columns()
    WHERE schema_name = 'main' AND table_name = ? ORDER BY column_index
"""
FIRST = ["ops", "calls", "rejected", "sources", "collections"]


def page():
    with tempfile.TemporaryDirectory() as folder:
        rooflake.backfill([], folder)
        with rooflake.open_lake(folder).connect() as connection:
            grains = dict(connection.execute(VIEWS).fetchall())
            names = FIRST + sorted(grains.keys() - FIRST)
            columns = {name: connection.execute(COLUMNS, [name]).fetchall() for name in names}
    parts, explained = [OPENING], set()
    for name in names:
        parts.append(f"## `{name}`\n\n{grains[name]}\n")
        new = [entry for entry in columns[name] if entry not in explained]
        rows = "".join(
            f"| `{column}` | {text.replace('|', chr(92) + '|')} |\n" for column, text in new
        )
        parts += [f"| Column | Meaning |\n|---|---|\n{rows}"] * bool(new)
        if known := [f"`{entry[0]}`" for entry in columns[name] if entry in explained]:
            parts.append(f"As above: {', '.join(known)}.\n")
        explained.update(new)
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
