"""Run the ingest flow on a schedule."""

import datetime
import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import prefect
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from rooflake.digests import digest_of
from rooflake.errors import UsageError
from rooflake.flows.ingest import ingest
from rooflake.flows.server import prefect_api
from rooflake.ingest.plan import check_request
from rooflake.ingest.request import Request

_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def schedule_of(cron: str | None, every: str | None, timezone: str = "UTC") -> Schedule:
    """Return the schedule of either a cron expression, or an interval such as `90s` or `6h`."""
    if (cron is None) == (every is None):
        raise UsageError('give either --cron, such as "0 6 * * *", or --every, such as 15m')
    if cron is not None:
        try:
            CronSchedule(cron=cron, timezone=timezone)
        except ValueError as error:
            raise UsageError(
                f"'{cron}' in time zone '{timezone}' is no schedule; give five fields, such as "
                '"0 6 * * *", and a zone such as Asia/Shanghai'
            ) from error
        return Cron(cron, timezone=timezone)
    match = re.fullmatch(r"(\d{1,8}) ?([a-z]*)", every or "")
    if not match or match[2] not in _UNIT_SECONDS or not int(match[1]):
        raise UsageError(f"'{every}' is no interval; give one such as 90s, 15m, 6h or 1d")
    return Interval(datetime.timedelta(seconds=int(match[1]) * _UNIT_SECONDS[match[2]]))


def serve(
    request: Request,
    schedule: Schedule,
    *,
    port: int = 0,
    announce: Callable[[str], None] = print,
    **parameters: Any,
) -> None:
    """Serve until interrupted. `parameters` go to the flow, such as `calibrate=True`."""
    check_request(request)
    with prefect_api(Path(request.lake), port) as address:
        deployment = ingest.to_deployment(
            f"ingest-{digest_of(request.lake, request.paths)[:8]}",
            description="Lands new and changed profiles in a rooflake lake.",
            schedule=schedule,
            parameters={"request": asdict(request), **parameters},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        announce(f"Prefect UI: {address}")
        announce(f"Ingesting into {request.lake}; Ctrl-C stops it.")
        prefect.serve(
            cast(RunnerDeployment, deployment),
            limit=1,
            query_seconds=2,
            prefetch_seconds=0,
            print_starting_message=False,
        )
