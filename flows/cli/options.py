"""Options that several commands share."""

import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def _date(help: str) -> Any:
    return typer.Option(parser=datetime.date.fromisoformat, metavar="YYYY-MM-DD", help=help)


Lake = Annotated[
    Path, typer.Option(envvar="ROOFLAKE_LAKE", metavar="DIR", help="The lake's folder.")
]
DEFAULT_LAKE = Path("lake")

RowFormat = Literal["table", "csv", "json"]
Format = Annotated[RowFormat, typer.Option(help="How rows are printed.")]

Sources = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folder trees.")]
Device = Annotated[str | None, typer.Option(metavar="NAME", help="The device that the ops ran on.")]
Budget = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE",
        help="Drop rows that need more HBM than this: 48GiB, 50%, 0 for no limit, or default "
        "(32 GiB, or the device's memory if smaller).",
    ),
]
Profiles = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR", help="A folder of your own device profiles, which the lake remembers."
    ),
]
CollectionName = Annotated[
    str | None, typer.Option(metavar="NAME", help="Put every source in this collection.")
]
Workload = Annotated[
    str | None, typer.Option(metavar="NAME", help="What ran. A history follows one workload.")
]
Version = Annotated[str | None, typer.Option(metavar="NAME", help="The software stack.")]
Date = Annotated[datetime.date | None, _date("The day of the capture.")]
Since = Annotated[datetime.date | None, _date("Only collections of this day or later.")]
Until = Annotated[datetime.date | None, _date("Only collections of this day or earlier.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The files' encoding, instead of detecting it.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Read the sources on this Dask cluster.")
]
