"""Collective cost over message sizes, on devices as they are wired or on other topologies."""

import re
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

import polars as pl
from pydantic import ByteSize, TypeAdapter, ValidationError

from rooflake.answers.devices import known_devices
from rooflake.devices import DeviceProfile, Interconnect, Topology, collective_costs
from rooflake.devices.algorithms import COLLECTIVES
from rooflake.devices.topology import ALIASES
from rooflake.errors import UsageError
from rooflake.lake.lake import Location

_DEFAULT_LINKS = "P150x8"
_DEFAULT_TOPOLOGIES = ("ring:6", "torus_2d:2x3", "mesh_2d_no_wrap:2x3")
_DEFAULT_RANKS = 8
_MOST_CHIPS = 65_536
_CURVE = ("device", "topology", "group_size")


def sweep(
    devices: Sequence[str] = (),
    topologies: Sequence[str] = (),
    *,
    collectives: Sequence[str] = (),
    ranks: Sequence[int] = (),
    min_size: str | int = "16B",
    max_size: str | int = "1GiB",
    lake: Location = None,
    profiles: Sequence[str | Path] = (),
) -> pl.DataFrame:
    """One row per device, topology, group size, collective and size of each rank's input.

    A topology such as `torus_2d:2x3` rewires each device with its own links. One without a size
    takes each of `ranks`.
    """
    if min(ranks, default=2) < 2:
        raise UsageError("a collective needs at least 2 ranks; raise --ranks")
    if not (devices or topologies or ranks):
        topologies = _DEFAULT_TOPOLOGIES
    catalog, sizes = known_devices(lake, profiles), _doubling(min_size, max_size)
    chosen = [catalog.get(it) for it in devices or [_DEFAULT_LINKS]]
    rows = []
    for device, topology, group_size in _systems(chosen, topologies, ranks):
        static_us = device.static_cost.communication_us
        for collective in collectives or COLLECTIVES[:4]:
            costs = collective_costs(device, collective, group_size)
            if not costs:
                raise UsageError(
                    f"{device.name} has no links that join {group_size} ranks; its largest group "
                    f"is {device.max_ranks}. Lower --ranks, or choose another device"
                )
            for size in sizes:
                us, algorithm = min((it.us(size), it.algorithm) for it in costs)
                rows.append(
                    {
                        "device": device.name,
                        "topology": topology,
                        "group_size": group_size,
                        "collective": collective,
                        "message_bytes": size,
                        "algorithm": algorithm,
                        "collective_us": us,
                        "total_us": us + static_us,
                    }
                )
    return pl.DataFrame(rows).unique(maintain_order=True)


def _doubling(smallest: str | int, largest: str | int) -> list[int]:
    """Sizes from one like `16B` to one like `1GiB`, each twice the one before."""
    try:
        low, high = map(int, TypeAdapter(list[ByteSize]).validate_python([smallest, largest]))
    except ValidationError as error:
        wrong = error.errors()[0]["input"]
        raise UsageError(f"'{wrong}' is not a size such as 512B, 64KiB or 1GiB") from error
    if not 0 < low <= high < 2**63:
        raise UsageError(f"sizes must rise from at least 1B, not go from {smallest} to {largest}")
    return sorted({low << it for it in range((high // low).bit_length())} | {high})


def _systems(
    devices: Sequence[DeviceProfile], topologies: Sequence[str], ranks: Sequence[int]
) -> Iterator[tuple[DeviceProfile, str, int]]:
    """Each device as it is to be priced, the name of its topology, and a group size."""
    for device in devices:
        wiring = device.interconnect
        if wiring is None:
            raise UsageError(f"{device.name} has no links; choose a device with an interconnect")
        for text in topologies:
            for kind, w, h in _layouts(text, ranks):
                name = f"{kind}:{w}x{h}" if "2d" in kind else f"{kind}:{w}"
                yield _rewired(device, wiring, kind, w, h), name, w * h
        for size in () if topologies else ranks or [min(device.max_ranks, _DEFAULT_RANKS)]:
            yield device, wiring.tiers[wiring.tier_between(0, size - 1)].topology, size


def _layouts(text: str, ranks: Sequence[int]) -> Iterator[tuple[str, int, int]]:
    parts = re.fullmatch(r"(\w+)(?::(\d{1,6})(?:x(\d{1,6}))?)?", text.lower())
    if not parts or not (parts[2] or ranks):
        raise UsageError(
            f"'{text}' is not a topology with a size, such as ring:6 or torus_2d:2x3; "
            "write it so, or give --ranks"
        )
    kind = ALIASES.get(parts[1], parts[1])
    w, h = (int(parts[2]), int(parts[3])) if parts[3] else (None, None)
    for size in [int(parts[2]) * int(parts[3] or 1)] if parts[2] else ranks:
        rows, columns = Topology.of(kind, size, w, h).axes
        if not 2 <= size <= _MOST_CHIPS:
            raise UsageError(f"'{text}' has {size:,} chip(s); use 2 to {_MOST_CHIPS:,}")
        yield kind, columns.length, rows.length


def _rewired(
    device: DeviceProfile, wiring: Interconnect, kind: str, w: int, h: int
) -> DeviceProfile:
    links = wiring.tiers[-1]
    if not links.is_direct:
        raise UsageError(
            f"{device.name} has a {links.topology} interconnect, not links between neighbours, so "
            f"it cannot form a {kind}; leave out --topology, or choose a device like "
            f"{_DEFAULT_LINKS}"
        )
    tier = links.model_copy(update={"topology": kind, "w": w, "h": h})
    return device.model_copy(update={"interconnect": Interconnect(grid=(w * h,), tiers=(tier,))})


def write_sweep(costs: pl.DataFrame, folder: str | Path) -> list[Path]:
    """Write a sweep as `summary.csv` and `sweep.png`, and return their paths."""
    table, plot = Path(folder, "summary.csv"), Path(folder, "sweep.png")
    if Path(folder).is_file():
        raise UsageError(f"{folder} is a file; give --to a folder")
    table.parent.mkdir(parents=True, exist_ok=True)
    costs.write_csv(table)
    _plot(costs, plot)
    return [table, plot]


def _plot(costs: pl.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    panels = costs.partition_by("collective")
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    legend_inches = 0.12 * costs.n_unique(_CURVE)
    figure = Figure(figsize=(11, 4 * rows + 0.8 + legend_inches), layout="constrained")
    for place, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, place)
        # Curves often coincide, so each has its own dashes and hollow marker.
        styles = cycle(zip(cycle(["-", "--", ":", "-."]), "os^Dv<>"))
        lines = panel.partition_by(_CURVE, as_dict=True)
        for ((device, topology, size), line), (dashes, marker) in zip(
            lines.items(), styles, strict=False
        ):
            axes.loglog(
                line["message_bytes"].to_list(),
                line["total_us"].to_list(),
                linestyle=dashes,
                marker=marker,
                markersize=4,
                fillstyle="none",
                label=f"{device}, {topology}, {size} ranks",
            )
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(
            lambda size, _: ByteSize(size).human_readable().replace(".0", "")
        )
        axes.set(title=panel["collective"][0], xlabel="Each rank's input", ylabel="Time (µs)")
        axes.grid(alpha=0.3)
    figure.suptitle("Modelled collective time: links plus static cost")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=130)
