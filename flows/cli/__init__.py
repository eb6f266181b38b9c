"""The command line. A command imports its work when it runs, so that `--help` is quick."""

import gc
import io
import sys

import typer

from rooflake.errors import RooflakeError, UsageError
from rooflake.flows.cli import (
    backfill,
    calibrate,
    compare,
    demo,
    devices,
    export,
    maintain,
    query,
    report,
    serve,
    sweep,
)
from rooflake.quoting import printable

app = typer.Typer(
    help="Turn AI-accelerator operator profiles into a roofline-priced parquet lake.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    backfill.backfill,
    query.query,
    compare.compare,
    report.report,
    export.export,
    devices.devices,
    sweep.sweep,
    serve.serve,
    calibrate.calibrate,
    maintain.reprice,
    maintain.remove,
):
    app.command()(command)


def main() -> None:
    gc.set_threshold(200_000)  # Collecting garbage is a fifth of the time that imports take.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (RooflakeError, OSError) as error:
        print(f"rooflake: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except RuntimeError as error:
        if str(error) != "Query interrupted":  # What DuckDB turns Ctrl-C into.
            raise
        sys.exit(130)
    finally:
        gc.freeze()  # Spares the interpreter a last collection on its way out.
