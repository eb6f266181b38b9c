"""The commands that answer questions about a lake or a device."""

import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from rooflake.flows.cli import options
from rooflake.flows.cli.output import note, open_and_warn, print_records, print_rows, say
lazy from rooflake.analyses.compare import compare as compare_collections
lazy from rooflake.analyses.devices import list_devices
lazy from rooflake.analyses.query import query_rows, save_query
lazy from rooflake.analyses.sweep import sweep as sweep_costs
lazy from rooflake.calibrate.run import STACK
lazy from rooflake.calibrate.run import calibrate as calibrate_lake
lazy from rooflake.output.export import export_tables
lazy from rooflake.output.report.page import write_report
lazy from rooflake.output.sweep_files import write_sweep


def query(
    sql: Annotated[str, Argument(metavar="SQL", help="A query on the views.")],
    lake: options.Lake = options.DEFAULT_LAKE,
    format: options.Format = "table",
    to: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .csv or .parquet file instead.")
    ] = None,
) -> None:
    """Run SQL on the views."""
    # DuckDB may answer Ctrl-C by waiting for the query to end, and there is nothing to undo.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if to:
        save_query(sql, to, open_and_warn(lake))
        note(f"Wrote {to}")
    else:
        with query_rows(sql, open_and_warn(lake)) as (columns, rows):
            print_rows(columns, rows, format)


def compare(
    base: Annotated[str, Argument(help="The earlier collection.")],
    new: Annotated[str, Argument(help="The later collection.")],
    lake: options.Lake = options.DEFAULT_LAKE,
    threshold: Annotated[
        float, Option(min=0, metavar="PERCENT", help="The least change that gets a verdict.")
    ] = 2.0,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit with 1 if any signature is slower.")
    ] = False,
    format: options.Format = "table",
) -> None:
    """Show what got slower, and why the total moved."""
    comparison = compare_collections(base, new, open_and_warn(lake), threshold=threshold)
    rows = comparison.rows
    if format == "table":
        shown = ["verdict", "delta_us", "change", "base_calls", "new_calls", "op_type"]
        if comparison.base["steps"] != comparison.new["steps"]:
            shown.insert(2, "delta_per_step_us")
        rows = [{name: row[name] for name in (*shown, "input_shapes")} for row in rows]
    print_records(rows, format)
    for line in comparison.lines():
        (say if format == "table" else note)(line)
    if fail_on_regression and comparison.slower:
        raise Exit(1)


def report(
    to: Annotated[Path, Option(metavar="FILE", help="Where the page goes.")],
    collection: Annotated[
        str | None,
        Argument(
            metavar="[COLLECTION]", help="Its name, or the end of its path. Default: the latest."
        ),
    ] = None,
    lake: options.Lake = options.DEFAULT_LAKE,
) -> None:
    """Write one self-contained HTML page about a collection."""
    name = write_report(collection, to=to, lake=open_and_warn(lake))
    say(f"Wrote {to}: the report on {name}")


def export(
    collection: options.Collection,
    to: Annotated[Path, Option(metavar="DIR", help="Where the tables go.")],
    lake: options.Lake = options.DEFAULT_LAKE,
) -> None:
    """Write a collection as per-op CSV tables in msmodeling's layout."""
    done = export_tables(collection, to, open_and_warn(lake))
    counts = f"{len(done.files):,} tables, {done.rows:,} rows, from {done.calls:,} calls"
    say(f"Wrote {to}: {counts}")
    for line in done.notes():
        note(line)


def devices(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Show all of this profile's figures.")
    ] = None,
    lake: options.Lake = options.DEFAULT_LAKE,
    profiles: options.Profiles = None,
    format: options.Format = "table",
) -> None:
    """List the device profiles, or show one."""
    records = list_devices(name, lake, profiles or ())
    if format != "table":
        print_records(records, format)
    elif name is None:
        print_records([_headline(device) for device in records], format)
    else:
        say("\n".join(_outline(records[0])))


def _headline(device: dict[str, Any]) -> dict[str, Any]:
    peak = device["peak_16bit_flops_per_s"]
    return {
        "device": device["device"],
        "vendor": device["vendor"],
        "architecture": device["architecture"],
        "16bit_tflops": peak and peak / 1e12,
        "memory_gib": device["memory_bytes"] / 2**30,
        "memory_gb_per_s": device["memory_bandwidth_bytes_per_s"] / 1e9,
        "max_ranks": device["max_ranks"],
    }


def _outline(figures: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in figures.items():
        if name == "tiers":
            yield from _outline({f"tier {level}": tier for level, tier in enumerate(value)})
        elif isinstance(value, dict):
            yield indent + name
            yield from _outline(value, indent + "  ")
        elif value is not None:
            text = _number(value) if isinstance(value, float) else str(value)
            yield f"{indent + name:<32} {text}".replace("\n", "\n" + " " * 33)


def _number(value: float) -> str:
    """Write a large rate in the tera or giga of a datasheet, such as `989e12`."""
    power = 12 if value >= 1e12 else 9
    return f"{value / 10**power:g}e{power}" if value >= 1e9 else f"{value:g}"


def sweep(
    to: Annotated[Path, Option(metavar="DIR", help="Where the table and the plot go.")],
    device: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A device, or with --topology its links. Repeatable."),
    ] = None,
    topology: Annotated[
        list[str] | None,
        Option(
            metavar="KIND[:SIZE]",
            help="Such as ring:6, line:4, torus_2d:2x3 or mesh_2d_no_wrap:2x3. Repeatable.",
        ),
    ] = None,
    collective: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeatable. By default, the four main ones.")
    ] = None,
    ranks: Annotated[
        list[int] | None, Option(metavar="N", help="The group's size. Repeatable.")
    ] = None,
    min_size: Annotated[str, Option(metavar="SIZE", help="The smallest message.")] = "16B",
    max_size: Annotated[str, Option(metavar="SIZE", help="The largest message.")] = "1GiB",
    lake: options.Lake = options.DEFAULT_LAKE,
    profiles: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A folder of your own device profiles.")
    ] = None,
) -> None:
    """Tabulate and plot collective cost by message size, device and topology."""
    costs = sweep_costs(
        device or (),
        topology or (),
        collectives=collective or (),
        ranks=ranks or (),
        min_size=min_size,
        max_size=max_size,
        lake=lake,
        profiles=profiles or (),
    )
    for path in write_sweep(costs, to):
        say(f"Wrote {path}")


def calibrate(
    lake: options.Lake = options.DEFAULT_LAKE,
    device: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this device. May be repeated.")
    ] = None,
    only_stale: Annotated[
        bool, Option("--only-stale", help="Only stacks that have a stale prediction.")
    ] = False,
    profiles_to: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write the fitted figures here, as device profiles."),
    ] = None,
    format: options.Format = "table",
) -> None:
    """Predict the times of unmeasured shapes from measured ones."""
    result = calibrate_lake(
        lake, devices=device or (), only_stale=only_stale, profiles_to=profiles_to
    )
    errors, figures = result.errors, result.figures
    if format != "table":
        both = errors.join(figures, STACK, "left", nulls_equal=True, maintain_order="left")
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
        note("No prediction is stale." if only_stale else "No modelled row has a measured time.")
    else:
        note(
            f"Unmeasured signatures: {result.calibrated:,} calibrated, {result.refused:,} left to "
            "the roofline. See the views `predictions` and `measure_next`."
        )
    for path in result.profiles:
        note(f"Wrote {path}")
