from typing import Annotated

import typer

from rooflake.flows.cli import options


def serve(
    paths: options.Sources,
    cron: Annotated[
        str | None, typer.Option(metavar="EXPR", help='When to run, such as "0 6 * * *".')
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="INTERVAL", help="How often to run: 90s, 15m, 6h or 1d.")
    ] = None,
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="The time zone of --cron.")] = "UTC",
    lake: options.Lake = options.DEFAULT_LAKE,
    device: options.Device = None,
    budget: options.Budget = None,
    workload: options.Workload = None,
    profiles: options.Profiles = None,
    encoding: options.Encoding = None,
    scheduler: options.Scheduler = None,
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="Calibrate again after a run that lands anything.")
    ] = False,
    settle: Annotated[
        float,
        typer.Option(min=0.1, metavar="SECONDS", help="How long a file must stay unchanged."),
    ] = 5,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port of a server started here; 0 is any.")
    ] = 0,
) -> None:
    """Ingest on a schedule."""
    from rooflake.flows import serve as serving
    from rooflake.flows.cli.output import note
    from rooflake.ingest.backfill import request_for

    request = request_for(
        paths, lake, profiles or (),
        device=device, budget=budget, workload=workload, encoding=encoding, settle_seconds=settle,
    )  # fmt: skip
    schedule = serving.schedule_of(cron, every, timezone)
    serving.serve(
        request, schedule, port=port, announce=note, scheduler=scheduler, calibrate=calibrate
    )
