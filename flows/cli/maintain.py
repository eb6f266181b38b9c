from typing import Annotated

import typer

from rooflake.flows.cli import options


def reprice(
    collections: Annotated[
        list[str] | None,
        typer.Argument(metavar="[COLLECTION]...", help="Where --budget and --device apply."),
    ] = None,
    lake: options.Lake = options.DEFAULT_LAKE,
    budget: options.Budget = None,
    device: options.Device = None,
    profiles: options.Profiles = None,
) -> None:
    """Price stored rows again, under a new budget, profile or model."""
    from rooflake.ingest import maintain

    count = maintain.reprice(
        lake, collections=collections or (), budget=budget, device=device, profiles=profiles or ()
    )
    print(f"Sources repriced: {count:,}")


def remove(
    collection: Annotated[str, typer.Argument(help="Its name, or the end of its path.")],
    lake: options.Lake = options.DEFAULT_LAKE,
) -> None:
    """Take a collection out of the lake."""
    from rooflake.flows.cli.output import note
    from rooflake.ingest import maintain

    note(f"Removed {maintain.remove(collection, lake)}", result=True)
