"""Place a group of ranks on a device's links, and list what a collective can cost there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from rooflake.devices import algorithms
from rooflake.devices.algorithms import COLLECTIVES, Cost
from rooflake.devices.profile import DeviceProfile, Interconnect
from rooflake.devices.topology import ALIASES, KINDS, Axis, Topology
from rooflake.errors import UsageError


@dataclass(frozen=True)
class Placement:
    """What a row says about where its group sits. Whatever it states wins over the profile."""

    ranks: Sequence[int] = ()
    tier: int | None = None
    topology: str | None = None
    axis: int | None = None
    links: int | None = None


def collective_us(
    device: DeviceProfile,
    collective: str,
    group_size: int,
    message_bytes: float,
    placement: Placement | None = None,
) -> float | None:
    """Return the cheapest algorithm's time, or None if the device cannot hold the group."""
    costs = collective_costs(device, collective, group_size, placement)
    return min((cost.us(message_bytes) for cost in costs), default=None)


def collective_costs(
    device: DeviceProfile, collective: str, group_size: int, placement: Placement | None = None
) -> list[Cost]:
    """Return the cost of each algorithm, or none if the device cannot hold the group."""
    if collective not in COLLECTIVES:
        raise UsageError(f"no collective is named '{collective}'; use {', '.join(COLLECTIVES)}")
    if group_size == 1:
        return [Cost("none", 0.0, 0.0, 0.0)]
    wiring, placement = device.interconnect, placement or Placement()
    if wiring is None or group_size < 1:
        return []
    first, last = min(placement.ranks, default=0), max(placement.ranks, default=group_size - 1)
    if placement.tier is not None and 0 <= placement.tier < len(wiring.tiers):
        level = placement.tier
    elif last < wiring.span(0):
        level = wiring.tier_between(first, last)
    else:
        return []
    if group_size > wiring.span(level):
        return []
    return _Group(wiring, device.architecture, level, group_size, placement).costs(collective)


@dataclass(frozen=True)
class _Group:
    """Ranks that meet in one tier. A *node* is one place in that tier, with all inside it."""

    wiring: Interconnect
    architecture: str | None
    level: int
    size: int
    placement: Placement

    def costs(self, collective: str) -> list[Cost]:
        tier, span = self.wiring.tiers[self.level], self.wiring.span(self.level)
        nodes = self._nodes()
        if tier.is_direct:
            across = self._neighbour_costs(collective, nodes)
        elif tier.rails and collective != "send_recv":
            across = algorithms.switched(collective, len(nodes), tier, self.wiring.grid[self.level])
        else:
            return algorithms.switched(collective, self.size, tier, span)
        per_node = math.ceil(self.size / len(nodes))
        if per_node == 1:
            return across
        inner = self.wiring.tier_between(0, per_node - 1)
        within = _Group(self.wiring, self.architecture, inner, per_node, Placement())
        phases = product(across, within.costs(collective))
        return [algorithms.over_rails(collective, len(nodes), per_node, *pair) for pair in phases]

    def _nodes(self) -> Sequence[int]:
        """Return the nodes of the group's ranks, or else the first nodes that can hold it."""
        node_size = self.wiring.span(self.level + 1)
        nodes = {rank // node_size % self.wiring.grid[self.level] for rank in self.placement.ranks}
        fewest = max(2, math.ceil(self.size / node_size))
        return sorted(nodes) if len(nodes) >= fewest else range(fewest)

    def _neighbour_costs(self, collective: str, nodes: Sequence[int]) -> list[Cost]:
        tier, stated = self.wiring.tiers[self.level], self.placement.links
        links = (stated, stated) if stated else tier.link_counts(self.architecture)
        if not min(links):
            return []
        whole = self.wiring.topology(self.level)
        axis = self.placement.axis if self.placement.axis in (0, 1) else None
        in_one_path = min(links) if axis is None else links[axis]
        if collective == "send_recv":
            hops = max(whole.distance(nodes[0], node) for node in nodes)
            axes = [(Axis(hops + 1), in_one_path)]
        elif isinstance(shape := self._shape(whole, nodes, axis), Axis):
            axes = [(shape, in_one_path)]
        else:
            axes = [pair for pair in zip(shape.axes, links, strict=True) if pair[0].length > 1]
        return [algorithms.neighbour_to_neighbour(collective, axes, tier)]

    def _shape(self, whole: Topology, nodes: Sequence[int], axis: int | None) -> Topology | Axis:
        """Return the rectangle that the group fills, or else one path through its chips."""
        kind = ALIASES.get(self.placement.topology or "", self.placement.topology)
        part = whole.part(nodes) if axis is None and kind not in ("ring", "line") else None
        if kind not in KINDS:
            return part or (Axis(len(nodes)) if axis is None else whole.axes[axis].part(len(nodes)))
        if part is None:
            return Axis(len(nodes), wraps=kind in ("ring", "torus_2d"))
        return Topology.of(kind, part.size, w=part.east_west.length)
