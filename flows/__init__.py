"""Prefect flows, the schedule and the command line."""

import os

# Prefect reads these when it is imported, and every process started from here inherits them.
for _switch in (
    "PREFECT_SERVER_ANALYTICS_ENABLED",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS",
):
    os.environ.setdefault(_switch, "false")
if os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"].lower() in ("false", "0"):
    os.environ.setdefault("DO_NOT_TRACK", "1")
