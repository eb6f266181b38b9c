import signal
from pathlib import Path
from typing import Annotated

import typer

from rooflake.flows.cli import options


def query(
    sql: Annotated[str, typer.Argument(metavar="SQL", help="A query on the views.")],
    lake: options.Lake = options.DEFAULT_LAKE,
    format: options.Format = "table",
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .csv or .parquet file instead.")
    ] = None,
) -> None:
    """Run SQL on the views."""
    from rooflake.analyses.query import query_rows, save_query
    from rooflake.flows.cli.output import note, opened, print_rows

    # DuckDB may answer Ctrl-C by waiting for the query to end, and there is nothing to undo.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if to:
        save_query(sql, to, opened(lake))
        note(f"Wrote {to}")
    else:
        with query_rows(sql, opened(lake)) as (columns, rows):
            print_rows(columns, rows, format)
