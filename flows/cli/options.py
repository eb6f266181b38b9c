"""Options that several commands share."""

import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option


def _date(help: str) -> Any:
    return Option(parser=datetime.date.fromisoformat, metavar="YYYY-MM-DD", help=help)


Lake = Annotated[Path, Option(envvar="ROOFLAKE_LAKE", metavar="DIR", help="The lake's folder.")]
DEFAULT_LAKE = Path("lake")

RowFormat = Literal["table", "csv", "json"]
Format = Annotated[RowFormat, Option(help="How rows are printed.")]

Sources = Annotated[list[Path], Argument(metavar="PATH...", help="Files or folder trees.")]
Collection = Annotated[str, Argument(help="Its name, or the end of its path.")]
Device = Annotated[str | None, Option(metavar="NAME", help="The device that the ops ran on.")]
Budget = Annotated[
    str | None,
    Option(
        metavar="SIZE",
        help="Drop rows that need more HBM than this: 48GiB, 50%, 0 for no limit, or default "
        "(32 GiB, or the device's memory if smaller).",
    ),
]
Profiles = Annotated[
    list[Path] | None,
    Option(metavar="DIR", help="A folder of your own device profiles, which the lake remembers."),
]
CollectionName = Annotated[
    str | None, Option(metavar="NAME", help="Put every source in this collection.")
]
Workload = Annotated[
    str | None, Option(metavar="NAME", help="What ran. A history follows one workload.")
]
Version = Annotated[str | None, Option(metavar="NAME", help="The software stack.")]
Date = Annotated[datetime.date | None, _date("The day of the capture.")]
Since = Annotated[datetime.date | None, _date("Only collections of this day or later.")]
Until = Annotated[datetime.date | None, _date("Only collections of this day or earlier.")]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The encoding of files without a byte-order mark. Default: UTF-8."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Read the sources on this Dask cluster.")
]
