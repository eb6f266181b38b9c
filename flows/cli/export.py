from pathlib import Path
from typing import Annotated

import typer

from rooflake.flows.cli import options


def export(
    collection: Annotated[str, typer.Argument(help="Its name, or the end of its path.")],
    to: Annotated[Path, typer.Option(metavar="DIR", help="Where the tables go.")],
    lake: options.Lake = options.DEFAULT_LAKE,
) -> None:
    """Write a collection as per-op CSV tables in msmodeling's layout."""
    from rooflake.flows.cli.output import note, opened
    from rooflake.output.export import export_tables

    done = export_tables(collection, to, opened(lake))
    counts = f"{len(done.files):,} tables, {done.rows:,} rows, from {done.calls:,} calls"
    note(f"Wrote {to}: {counts}", result=True)
    for line in done.notes():
        note(line)
