"""The threads of a real cluster, as active sets, and their counts by scope."""

from collections.abc import Sequence
from typing import NamedTuple

from rooflake.launch.scopes import WARP_SIZE, WG_SIZE, ActiveSet, AxisRange


class Counts(NamedTuple):
    """Active threads, and the warps, warpgroups and CTAs that have at least one."""

    threads_per_cta: int
    warps_per_cta: int
    warpgroups_per_cta: int
    ctas_per_cluster: int


def cluster_threads(threads_per_cta: int, ctas_per_cluster: int = 1) -> list[ActiveSet]:
    """Return up to three disjoint sets: whole warpgroups, further whole warps, a partial warp."""
    warps, lanes = divmod(threads_per_cta, WARP_SIZE)
    grouped = warps - warps % WG_SIZE
    parts = [(WARP_SIZE, grouped, 0), (WARP_SIZE, warps - grouped, grouped), (lanes, 1, warps)]
    return [
        ActiveSet(AxisRange(width), AxisRange(count, first), AxisRange(ctas_per_cluster))
        for width, count, first in parts
        if width and count
    ]


def count_threads(sets: Sequence[ActiveSet]) -> Counts:
    """Count disjoint sets that cover the same CTAs."""
    warps = {warp for active in sets for warp in active.warpid.indices}
    ctas = sets[0].cta_id.extent
    return Counts(
        threads_per_cta=sum(active.size for active in sets) // ctas,
        warps_per_cta=len(warps),
        warpgroups_per_cta=len({warp // WG_SIZE for warp in warps}),
        ctas_per_cluster=ctas,
    )
