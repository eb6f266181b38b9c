"""The tables of a device profile: one chip's figures, and the links that join such chips."""

import json
import math
import re
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from rooflake.devices.links import link_count
from rooflake.devices.topology import ALIASES, KINDS, Topology
from rooflake.digests import digest_of
from rooflake.sizes import Bytes
from rooflake.tensors.dtypes import DTYPES, canonical_dtype

FIDELITIES = ("LoFi", "HiFi2", "HiFi3", "HiFi4")
DTYPE_FAMILIES = {
    "float8": ("float8_e4m3", "float8_e5m2", "hifloat8"),
    "float6": ("float6_e3m2", "float6_e2m3"),
    "float4": ("float4_e2m1", "float4_e1m2", "nvfp4"),
}
"""A peak under one of these names holds for every variant of that width."""

_PEAK_NAMES = {name.lower(): (name,) for name in FIDELITIES} | {
    spelling: variants
    for family, variants in DTYPE_FAMILIES.items()
    for spelling in (family, family.replace("float", "fp"))
}

Count = Annotated[int, Field(strict=True, ge=1, lt=2**31)]
Size = Annotated[Bytes, Field(ge=0, lt=2**63)]
Rate = Annotated[float, Field(strict=True, gt=0)]
Efficiency = Annotated[float, Field(strict=True, gt=0, le=1)]
Microseconds = Annotated[float, Field(strict=True, ge=0)]


class ProfileTable(BaseModel):
    # A misspelt key is an error, since its default would give wrong times.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Tier(ProfileTable):
    """The links of one dimension of an interconnect's grid."""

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
    def _resolve_alias(cls, name: object) -> object:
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
        """Return the links between neighbours along axis 0 and axis 1."""
        if self.links:
            return self.links
        count = link_count(architecture or "", self.chips_per_host) if self.chips_per_host else 1
        return count, count


class Interconnect(ProfileTable):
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
        """Return how many ranks a tier reaches, with the tiers inside it."""
        return math.prod(self.grid[tier:])

    def tier_between(self, first: int, second: int) -> int:
        """Return the tier of the outermost dimension in which two ranks differ."""
        inner = range(1, len(self.grid))
        return sum(first // self.span(tier) == second // self.span(tier) for tier in inner)

    def topology(self, tier: int) -> Topology:
        links = self.tiers[tier]
        return Topology.of(links.topology, self.grid[tier], links.w, links.h)

    def describe(self, architecture: str | None) -> str:
        """Return text such as `128 clos at 25 GB/s; 8 full_mesh at 196 GB/s`."""
        words = []
        for size, tier in zip(self.grid, self.tiers, strict=True):
            shape = f"{tier.w}x{tier.h}" if tier.w and tier.h else size
            links = f"{min(tier.link_counts(architecture))}x" if tier.is_direct else ""
            rate = tier.bandwidth_bytes_per_s / 1e9
            words.append(f"{shape} {tier.topology} at {links}{rate:g} GB/s")
        return "; ".join(words)


class StaticCost(ProfileTable):
    """What an op costs besides its work, by kind of op."""

    matrix_us: Microseconds = 0.0
    vector_us: Microseconds = 0.0
    communication_us: Microseconds = 0.0


class Multiprocessors(ProfileTable):
    """A GPU's streaming multiprocessors, and what one of them can hold."""

    count: Count
    compute_capability: Annotated[str, Field(pattern=r"^\d+\.\d+$")]
    max_warps: Count = 64
    max_blocks: Count = 32
    registers: Count = 65536
    shared_bytes: Size
    reserved_shared_bytes_per_block: Size = Bytes(1024)


class DeviceProfile(ProfileTable):
    """One chip, and the links that join such chips. Figures are per chip, not per card."""

    name: str
    vendor: Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1)]
    architecture: Annotated[str, StringConstraints(to_lower=True, min_length=1)] | None = None
    description: str = ""
    memory_bytes: Annotated[Size, Field(gt=0)]
    memory_bandwidth_bytes_per_s: Rate
    l2_bytes: Size | None = None
    compute_efficiency: Efficiency = 1.0
    memory_efficiency: Efficiency = 1.0
    matrix_flops_per_s: dict[str, Rate] = Field(default_factory=dict)
    """Dense peaks, by dtype or by math fidelity."""
    vector_flops_per_s: dict[str, Rate] = Field(default_factory=dict)
    static_cost: StaticCost = Field(default_factory=StaticCost)
    interconnect: Interconnect | None = None
    sm: Multiprocessors | None = None
    sources: dict[str, str] = Field(default_factory=dict)
    """Where the figures come from, by topic."""

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}", name):
            raise ValueError(
                "use up to 80 letters, digits, '_', '.' and '-', starting with a letter or digit"
            )
        return name

    @field_validator("matrix_flops_per_s", "vector_flops_per_s")
    @classmethod
    def _by_canonical_dtype(cls, peaks: dict[str, float]) -> dict[str, float]:
        for key in peaks:
            if peak_names(key)[0] not in (*DTYPES, *FIDELITIES):
                raise ValueError(
                    f"'{key}' is no dtype or math fidelity; use a name such as bfloat16, float8, "
                    "int8 or HiFi2"
                )
        # Families go first, so that a variant's own peak wins.
        keys = sorted(peaks, key=lambda key: len(peak_names(key)) == 1)
        return {name: peaks[key] for key in keys for name in peak_names(key)}

    @model_validator(mode="after")
    def _links_are_known(self) -> Self:
        for tier in self.interconnect.tiers if self.interconnect else ():
            tier.link_counts(self.architecture)
        return self

    @property
    def max_ranks(self) -> int:
        return self.interconnect.span(0) if self.interconnect else 1

    @property
    def version(self) -> str:
        """A digest of the figures. Rewording the description or the sources leaves it as it is."""
        figures = self.model_dump(
            mode="json", exclude={"name", "description", "sources"}, exclude_defaults=True
        )
        return digest_of(json.dumps(figures, sort_keys=True))[:10]


def peak_names(key: str) -> tuple[str, ...]:
    """Return the dtypes, or the fidelity, that a key in a table of peaks stands for."""
    return _PEAK_NAMES.get(key.lower(), (canonical_dtype(key),))
