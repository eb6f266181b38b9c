"""The figures that price work on one chip."""

import json
import re
from typing import Annotated, Self

from pydantic import ByteSize, Field, StringConstraints, field_validator, model_validator

from rooflake.devices.figures import Count, Efficiency, Figures, Microseconds, Rate, Size
from rooflake.devices.interconnect import Interconnect
from rooflake.digests import digest_of
from rooflake.tensors.dtypes import DTYPES, canonical_dtype

FIDELITIES = ("LoFi", "HiFi2", "HiFi3", "HiFi4")
DTYPE_FAMILIES = {
    "float8": ("float8_e4m3", "float8_e5m2", "hifloat8"),
    "float6": ("float6_e3m2", "float6_e2m3"),
    "float4": ("float4_e2m1", "float4_e1m2", "nvfp4"),
}
"""A peak under one of these names holds for every variant of that width."""

_PEAK_NAMES = {it.lower(): (it,) for it in FIDELITIES} | {
    spelling: variants
    for family, variants in DTYPE_FAMILIES.items()
    for spelling in (family, family.replace("float", "fp"))
}


class StaticCost(Figures):
    """What an op costs besides its work, by kind of op."""

    matrix_us: Microseconds = 0.0
    vector_us: Microseconds = 0.0
    communication_us: Microseconds = 0.0


class Multiprocessors(Figures):
    """A GPU's streaming multiprocessors, and what one of them can hold."""

    count: Count
    compute_capability: Annotated[str, StringConstraints(pattern=r"^\d+\.\d+$")]
    max_warps: Count = 64
    max_blocks: Count = 32
    registers: Count = 65536
    shared_bytes: Size
    reserved_shared_bytes_per_block: Size = ByteSize(1024)


class DeviceProfile(Figures):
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
    def _plain(cls, name: str) -> str:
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
        keys = sorted(peaks, key=lambda it: len(peak_names(it)) == 1)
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
    """The dtypes, or the fidelity, that a key in a table of peaks stands for."""
    return _PEAK_NAMES.get(key.lower(), (canonical_dtype(key),))
