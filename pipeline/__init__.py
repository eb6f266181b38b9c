"""Turn AI-accelerator operator profiles into a roofline-modelled parquet lake."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `rooflake --help` and queries start quickly.
_MODULE_OF = {
    "RooflakeError": "rooflake.errors",
    "backfill": "rooflake.ingest.backfill",
    "compare": "rooflake.analyses.compare",
    "export_tables": "rooflake.output.export",
    "list_devices": "rooflake.analyses.devices",
    "open_lake": "rooflake.lake.lake",
    "remove": "rooflake.ingest.maintain",
    "reprice": "rooflake.ingest.maintain",
    "run_demo": "rooflake.demo.run",
    "sweep": "rooflake.analyses.sweep",
    "write_report": "rooflake.output.report.page",
    "write_sweep": "rooflake.output.sweep_files",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'rooflake' has no attribute '{name}'")
    return getattr(import_module(_MODULE_OF[name]), name)
