from pathlib import Path
from typing import Annotated

import typer

from rooflake.flows.cli import options


def calibrate(
    lake: options.Lake = options.DEFAULT_LAKE,
    device: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this device. May be repeated.")
    ] = None,
    only_stale: Annotated[
        bool, typer.Option("--only-stale", help="Only stacks that have a stale prediction.")
    ] = False,
    profiles_to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the fitted figures here, as device profiles."),
    ] = None,
    format: options.Format = "table",
) -> None:
    """Predict the times of unmeasured shapes from measured ones."""
    from rooflake.calibrate import run
    from rooflake.flows.cli.output import note, print_rows

    result = run.calibrate(
        lake, devices=device or (), only_stale=only_stale, profiles_to=profiles_to
    )
    errors, figures = result.errors, result.figures
    if format != "table":
        both = errors.join(figures, run.STACK, "left", nulls_equal=True, maintain_order="left")
        print_rows(both.columns, both.rows(), format)
    elif errors.height:
        print("Error with whole shapes held out, beside the plain roofline's:\n")
        validated = errors.filter(errors["held_out"] > 0)
        shown = validated if validated.height else errors
        print_rows(shown.columns, shown.rows(), format)
        if left_out := errors.height - shown.height:
            note(f"{left_out:,} more groups are too small to validate; --format csv lists them.")
        print("\nThe roofline's best figures (blank where the measurements do not decide one):\n")
        print_rows(figures.columns, figures.rows(), format)
    if errors.is_empty():
        note("No prediction is stale." if only_stale else "No priced row has a measured time.")
    else:
        note(
            f"Unmeasured signatures: {result.calibrated:,} calibrated, {result.refused:,} left to "
            "the roofline. See the views `predictions` and `measure_next`."
        )
    for path in result.profiles:
        note(f"Wrote {path}")
