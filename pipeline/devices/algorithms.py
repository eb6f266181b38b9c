"""What each collective algorithm costs: a latency, and a time for each byte of a rank's input."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from rooflake.devices.profile import Tier
from rooflake.devices.topology import Axis

COLLECTIVES = ("all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "send_recv")


class Cost(NamedTuple):
    algorithm: str
    latency_us: float
    us_per_byte: float
    ideal_us_per_byte: float
    """The same if every link's efficiency were 1."""

    def us(self, message_bytes: float) -> float:
        return self.latency_us + message_bytes * self.us_per_byte


def _cost(algorithm: str, tier: Tier, steps: float, load: float) -> Cost:
    """Return the cost of `steps` hops that put `load` times the message on the busiest link."""
    ideal = load / tier.bandwidth_bytes_per_s * 1e6
    return Cost(algorithm, steps * tier.latency_us, ideal / tier.efficiency, ideal)


def switched(collective: str, n: int, tier: Tier, span: int) -> list[Cost]:
    """Return each algorithm's cost for `n` ranks on a switch or full mesh that joins `span`."""
    rest, depth = (n - 1) / n, math.log2(n)
    # algorithm: (steps, load)
    forms: dict[str, tuple[float, float]] = {
        "all_reduce": {"ring": (2 * (n - 1), 2 * rest), "tree": (2 * depth, 2.0)},
        "all_gather": {"ring": (n - 1.0, n - 1.0), "recursive_doubling": (depth, n - 1.0)},
        "reduce_scatter": {"ring": (n - 1, rest), "recursive_halving": (depth, rest)},
        "all_to_all": {"pairwise": (n - 1, rest), "bruck": (depth, rest)},
        "broadcast": {"tree": (depth, 1.0)},
        "send_recv": {"direct": (1.0, 1.0)},
    }[collective]
    if collective == "all_reduce" and tier.switch_reduces:
        # A rank sends its buffer up to be summed, and then its share of the sum to be copied.
        forms["in_switch"] = (2, 1 + 1 / n)
    # In a full mesh, the links to ranks outside the group stand idle.
    in_use = (n - 1) / (span - 1) if tier.topology == "full_mesh" else 1
    return [_cost(name, tier, steps, load / in_use) for name, (steps, load) in forms.items()]


def neighbour_to_neighbour(collective: str, axes: Sequence[tuple[Axis, int]], tier: Tier) -> Cost:
    """Return the cost on a line, ring, mesh or torus. Each axis comes with its link count."""
    n = math.prod(axis.length for axis, _ in axes)
    hops = sum(axis.hops for axis, _ in axes)
    scatter = min(map(_scatter_load, permutations(axes)))
    # Everything that the two halves of an axis exchange crosses the links in its middle.
    bisection = max(axis.length**2 // 4 / axis.length / axis.paths / links for axis, links in axes)
    narrowest = 1 / min(links for _, links in axes)
    steps, load = {
        "all_reduce": (2 * hops, 2 * scatter),
        "all_gather": (hops, n * scatter),
        "reduce_scatter": (hops, scatter),
        "all_to_all": (hops, bisection),
        "broadcast": (hops, narrowest),
        "send_recv": (hops, narrowest),
    }[collective]
    name = "axis_by_axis" if len(axes) > 1 else "ring" if axes[0][0].paths > 1 else "line"
    return _cost(name, tier, steps, load)


def _scatter_load(axes: Sequence[tuple[Axis, int]]) -> float:
    """Return the load of a reduce-scatter along each axis in turn, on what the last one left."""
    load, share = 0.0, 1.0
    for axis, links in axes:
        load += share * (axis.length - 1) / axis.length / (axis.paths * links)
        share /= axis.length
    return load


def over_rails(collective: str, nodes: int, per_node: int, across: Cost, within: Cost) -> Cost:
    """Pipeline a phase across nodes, each rank on its own port, with a phase within them."""
    across_share, within_share = {
        "all_gather": (1, nodes),
        "all_to_all": (1, 1 / nodes),
    }.get(collective, (1 / per_node, 1))
    return Cost(
        f"{across.algorithm}+{within.algorithm}",
        across.latency_us + within.latency_us,
        max(across_share * across.us_per_byte, within_share * within.us_per_byte),
        max(across_share * across.ideal_us_per_byte, within_share * within.ideal_us_per_byte),
    )
