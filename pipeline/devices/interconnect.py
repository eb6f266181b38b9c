"""How a device's ranks are joined: a grid, with one tier of links for each dimension."""

import math
from typing import Literal, Self

from pydantic import field_validator, model_validator

from rooflake.devices.figures import Count, Efficiency, Figures, Microseconds, Rate
from rooflake.devices.links import link_count
from rooflake.devices.topology import ALIASES, KINDS, Topology


class Tier(Figures):
    bandwidth_bytes_per_s: Rate
    """In one direction: of a rank where there is a switch or a full mesh, otherwise of one link."""
    latency_us: Microseconds
    efficiency: Efficiency = 1.0
    topology: Literal["clos", "full_mesh", "ring", "line", "torus_2d", "mesh_2d_no_wrap"] = "clos"
    w: Count | None = None
    h: Count | None = None
    links: tuple[Count, Count] | None = None
    """Links between neighbours, along axis 0 and axis 1."""
    chips_per_host: Count | None = None
    """Takes `links` from Tenstorrent's table."""
    switch_reduces: bool = False
    """Whether the switch can sum an all-reduce, as NVLink SHARP does."""
    rails: bool = False
    """Whether the ranks of a node spread a collective over all their ports in this tier."""

    @field_validator("topology", mode="before")
    @classmethod
    def _usual_name(cls, name: object) -> object:
        return ALIASES.get(name.lower(), name.lower()) if isinstance(name, str) else name

    @field_validator("links", mode="before")
    @classmethod
    def _on_both_axes(cls, links: object) -> object:
        return (links, links) if isinstance(links, int) else links

    @model_validator(mode="after")
    def _keys_suit_the_topology(self) -> Self:
        unused = ("rails",) if self.is_direct else ("w", "h", "links", "chips_per_host")
        for key in unused if self.topology == "clos" else (*unused, "switch_reduces"):
            if getattr(self, key):
                raise ValueError(f"{key} means nothing on a {self.topology} tier; remove it")
        return self

    @property
    def is_direct(self) -> bool:
        """Whether data passes from neighbour to neighbour, not to any rank in one step."""
        return self.topology in KINDS

    def link_counts(self, architecture: str | None) -> tuple[int, int]:
        if self.links or not self.chips_per_host:
            return self.links or (1, 1)
        chips = self.chips_per_host
        return link_count(architecture or "", chips, 0), link_count(architecture or "", chips, 1)


class Interconnect(Figures):
    grid: tuple[int, ...]
    """Sizes, outermost first. Ranks fill the innermost dimension first."""
    tiers: tuple[Tier, ...]

    @model_validator(mode="after")
    def _tiers_fit_the_grid(self) -> Self:
        if not self.grid:
            raise ValueError("the grid has no dimension; write, for example, grid = [8]")
        if min(self.grid) < 2:
            raise ValueError(
                f"each dimension of the grid must be at least 2; remove the {min(self.grid)} "
                "and its tier"
            )
        if self.span(0) >= 2**31:
            raise ValueError(f"the grid has {self.span(0):,} ranks; keep it under 2^31")
        if len(self.tiers) != len(self.grid):
            raise ValueError(
                f"the grid has {len(self.grid)} dimension(s) but there are {len(self.tiers)} "
                "tier(s); give one tier for each dimension, outermost first"
            )
        for index, tier in enumerate(self.tiers):
            if tier.is_direct:
                self.topology(index)
        return self

    def span(self, tier: int) -> int:
        """How many ranks a tier reaches, with the tiers inside it."""
        return math.prod(self.grid[tier:])

    def tier_between(self, first: int, second: int) -> int:
        """The tier of the outermost dimension in which two ranks differ."""
        inner = range(1, len(self.grid))
        return sum(first // self.span(it) == second // self.span(it) for it in inner)

    def topology(self, tier: int) -> Topology:
        it = self.tiers[tier]
        return Topology.of(it.topology, self.grid[tier], it.w, it.h)

    def describe(self, architecture: str | None) -> str:
        """Such as `128 clos at 25 GB/s; 8 full_mesh at 196 GB/s`."""
        words = []
        for size, tier in zip(self.grid, self.tiers, strict=True):
            shape = f"{tier.w}x{tier.h}" if tier.w and tier.h else size
            links = f"{min(tier.link_counts(architecture))}x" if tier.is_direct else ""
            rate = tier.bandwidth_bytes_per_s / 1e9
            words.append(f"{shape} {tier.topology} at {links}{rate:g} GB/s")
        return "; ".join(words)
