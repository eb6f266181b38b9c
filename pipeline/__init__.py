"""Turn AI-accelerator operator profiles into a roofline-modelled parquet lake."""

# Lazy, so that `rooflake --help` and queries start quickly.
lazy from rooflake.analyses.compare import compare
lazy from rooflake.analyses.devices import list_devices
lazy from rooflake.analyses.sweep import sweep
lazy from rooflake.demo.run import run_demo
lazy from rooflake.errors import RooflakeError
lazy from rooflake.ingest.backfill import backfill
lazy from rooflake.ingest.maintain import remove, reprice
lazy from rooflake.lake.lake import open_lake
lazy from rooflake.output.export import export_tables
lazy from rooflake.output.report.page import write_report
lazy from rooflake.output.sweep_files import write_sweep

__version__ = "0.1.0"
__all__ = [
    "RooflakeError",
    "backfill",
    "compare",
    "export_tables",
    "list_devices",
    "open_lake",
    "remove",
    "reprice",
    "run_demo",
    "sweep",
    "write_report",
    "write_sweep",
]
