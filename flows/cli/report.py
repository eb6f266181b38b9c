from pathlib import Path
from typing import Annotated

import typer

from rooflake.flows.cli import options


def report(
    to: Annotated[Path, typer.Option(metavar="FILE", help="Where the page goes.")],
    collection: Annotated[
        str | None,
        typer.Argument(
            metavar="[COLLECTION]", help="Its name, or the end of its path. By default, the latest."
        ),
    ] = None,
    lake: options.Lake = options.DEFAULT_LAKE,
) -> None:
    """Write one self-contained HTML page about a collection."""
    from rooflake.flows.cli.output import note, opened
    from rooflake.output.report.page import write_report

    name = write_report(collection, to=to, lake=opened(lake))
    note(f"Wrote {to}: the report on {name}", result=True)
