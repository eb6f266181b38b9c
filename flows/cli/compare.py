from typing import Annotated

import typer

from rooflake.flows.cli import options

_TABLE_COLUMNS = (
    "verdict",
    "delta_us",
    "change",
    "base_calls",
    "new_calls",
    "op_type",
    "input_shapes",
)


def compare(
    base: Annotated[str, typer.Argument(help="The earlier collection.")],
    new: Annotated[str, typer.Argument(help="The later collection.")],
    lake: options.Lake = options.DEFAULT_LAKE,
    threshold: Annotated[
        float, typer.Option(min=0, metavar="PERCENT", help="The least change that gets a verdict.")
    ] = 2.0,
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit with 1 if any signature is slower.")
    ] = False,
    format: options.Format = "table",
) -> None:
    """Show what got slower, and why the total moved."""
    from rooflake.analyses import compare as answer
    from rooflake.flows.cli.output import note, opened, print_records

    comparison = answer.compare(base, new, opened(lake), threshold=threshold)
    rows = comparison.rows
    if format == "table":
        differ = comparison.base["steps"] != comparison.new["steps"]
        columns = (*_TABLE_COLUMNS[:2], *["delta_per_step_us"] * differ, *_TABLE_COLUMNS[2:])
        rows = [{name: it[name] for name in columns} for it in rows]
    print_records(rows, format)
    for line in comparison.lines():
        note(line, result=format == "table")
    if fail_on_regression and comparison.slower:
        raise typer.Exit(1)
