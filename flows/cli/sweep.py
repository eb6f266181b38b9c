from pathlib import Path
from typing import Annotated

import typer

from rooflake.flows.cli import options


def sweep(
    to: Annotated[Path, typer.Option(metavar="DIR", help="Where the table and the plot go.")],
    device: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A device, or with --topology its links. Repeatable."),
    ] = None,
    topology: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND[:SIZE]",
            help="Such as ring:6, line:4, torus_2d:2x3 or mesh_2d_no_wrap:2x3. Repeatable.",
        ),
    ] = None,
    collective: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeatable. By default, the four main ones."),
    ] = None,
    ranks: Annotated[
        list[int] | None, typer.Option(metavar="N", help="The group's size. Repeatable.")
    ] = None,
    min_size: Annotated[str, typer.Option(metavar="SIZE", help="The smallest message.")] = "16B",
    max_size: Annotated[str, typer.Option(metavar="SIZE", help="The largest message.")] = "1GiB",
    lake: options.Lake = options.DEFAULT_LAKE,
    profiles: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder of your own device profiles.")
    ] = None,
) -> None:
    """Tabulate and plot collective cost by message size, device and topology."""
    from rooflake.analyses import sweep as answer
    from rooflake.flows.cli.output import note
    from rooflake.output.sweep_files import write_sweep

    costs = answer.sweep(
        device or (),
        topology or (),
        collectives=collective or (),
        ranks=ranks or (),
        min_size=min_size,
        max_size=max_size,
        lake=lake,
        profiles=profiles or (),
    )
    for path in write_sweep(costs, to):
        note(f"Wrote {path}", result=True)
