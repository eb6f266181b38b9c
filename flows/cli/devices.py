from collections.abc import Iterator
from typing import Annotated, Any

import typer

from rooflake.flows.cli import options


def devices(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show all of this profile's figures.")
    ] = None,
    lake: options.Lake = options.DEFAULT_LAKE,
    profiles: options.Profiles = None,
    format: options.Format = "table",
) -> None:
    """List the device profiles, or show one."""
    from rooflake.analyses.devices import list_devices
    from rooflake.flows.cli.output import note, print_records

    records = list_devices(name, lake, profiles or ())
    if format != "table":
        print_records(records, format)
    elif name is None:
        print_records([_headline(it) for it in records], format)
    else:
        note("\n".join(_outline(records[0])), result=True)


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
            yield from _outline({f"tier {at}": it for at, it in enumerate(value)})
        elif isinstance(value, dict):
            yield indent + name
            yield from _outline(value, indent + "  ")
        elif value is not None:
            text = _number(value) if isinstance(value, float) else str(value)
            yield f"{indent + name:<32} {text}".replace("\n", "\n" + " " * 33)


def _number(value: float) -> str:
    """Rates are easiest to read in the tera and giga of a datasheet."""
    power = 12 if value >= 1e12 else 9
    return f"{value / 10**power:g}e{power}" if value >= 1e9 else f"{value:g}"
