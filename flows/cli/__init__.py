"""The command line. Commands import their work lazily, so that `--help` is quick."""

import io
import sys

import typer

from rooflake.errors import RooflakeError, UsageError
from rooflake.flows.cli.analyses import calibrate, compare, devices, export, query, report, sweep
from rooflake.flows.cli.ingest import backfill, demo, remove, reprice, serve
from rooflake.flows.cli.output import note
from rooflake.speedups import tuned_for_one_command

app = typer.Typer(
    help="Turn AI-accelerator operator profiles into a roofline-modelled parquet lake.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_EVERYDAY_COMMANDS = (demo, backfill, query, compare, report, export)
for command in (*_EVERYDAY_COMMANDS, devices, sweep, serve, calibrate, reprice, remove):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with tuned_for_one_command():
            app()
    except (RooflakeError, OSError) as error:
        note(f"rooflake: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except RuntimeError as error:
        if str(error) != "Query interrupted":  # What DuckDB turns Ctrl-C into.
            raise
        sys.exit(130)
