"""Collective cost over message sizes, on devices as they are wired or on other topologies."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from rooflake.analyses.devices import known_devices
from rooflake.arguments import OneOrMany, listed
from rooflake.devices import DeviceProfile, Interconnect, Topology, collective_costs
from rooflake.devices.algorithms import COLLECTIVES
from rooflake.devices.topology import ALIASES
from rooflake.errors import UsageError
from rooflake.lake.lake import Location
from rooflake.sizes import parse_bytes

_DEFAULT_LINKS = "P150x8"
_DEFAULT_TOPOLOGIES = ("ring:6", "torus_2d:2x3", "mesh_2d_no_wrap:2x3")
_DEFAULT_RANKS = 8
_MOST_CHIPS = 65_536
_LABELS = ("device", "topology", "group_size", "collective", "message_bytes", "algorithm")


def sweep(
    devices: OneOrMany = (),
    topologies: OneOrMany = (),
    *,
    collectives: OneOrMany = (),
    ranks: Sequence[int] = (),
    min_size: str | int = "16B",
    max_size: str | int = "1GiB",
    lake: Location = None,
    profiles: OneOrMany = (),
) -> pl.DataFrame:
    """Return the modelled time by device, topology, group size, collective and message size.

    A topology such as `torus_2d:2x3` rewires each device with its own links. One without a size
    takes each of `ranks`.
    """
    devices, collectives = listed(devices), listed(collectives)
    if min(ranks, default=2) < 2:
        raise UsageError("a collective needs at least 2 ranks; raise --ranks")
    if not (devices or topologies or ranks):
        topologies = _DEFAULT_TOPOLOGIES
    catalog, sizes = known_devices(lake, profiles), _doubling(min_size, max_size)
    chosen = [catalog.get(name) for name in devices or [_DEFAULT_LINKS]]
    rows = []
    for device, topology, group_size in _systems(chosen, listed(topologies), ranks):
        static_us = device.static_cost.communication_us
        for collective in collectives or COLLECTIVES[:4]:
            costs = collective_costs(device, collective, group_size)
            if not costs:
                raise UsageError(
                    f"{device.name} has no links that join {group_size} ranks; its largest group "
                    f"is {device.max_ranks}. Lower --ranks, or choose another device"
                )
            for size in sizes:
                us, algorithm = min((cost.us(size), cost.algorithm) for cost in costs)
                labels = (device.name, topology, group_size, collective, size, algorithm)
                rows.append((*labels, us, us + static_us))
    columns = [*_LABELS, "collective_us", "total_us"]
    return pl.DataFrame(rows, columns, orient="row").unique(maintain_order=True)


def _doubling(smallest: str | int, largest: str | int) -> list[int]:
    """Return byte counts from `smallest` to `largest`, each twice the one before."""
    low, high = parse_bytes(smallest), parse_bytes(largest)
    if not 0 < low <= high < 2**63:
        raise UsageError(f"sizes must rise from at least 1B, not go from {smallest} to {largest}")
    return sorted({low << shift for shift in range((high // low).bit_length())} | {high})


def _systems(
    devices: Sequence[DeviceProfile], topologies: Sequence[str], ranks: Sequence[int]
) -> Iterator[tuple[DeviceProfile, str, int]]:
    """Yield each device, rewired if asked, with the name of its topology and a group size."""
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
