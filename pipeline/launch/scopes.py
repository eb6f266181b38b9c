"""The execution-scope algebra: which threads of one cluster are active, and how scopes group them.

An active set is a box of lanes x warps x CTAs. Filters only shrink it; scopes only regroup it.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import lcm
from typing import Literal, NamedTuple, get_args

from rooflake.errors import RooflakeError

WARP_SIZE = 32
WG_SIZE = 4
"""Warps in a warpgroup."""

Axis = Literal["laneid", "warpid", "cta_id"]
Kind = Literal["flat", "wg_outer", "w_inner", "cta_thread", "wg_thread"]
Scope = Literal["kernel", "thread", "warp", "warpgroup", "cta", "cluster"]

_COOPERATING: dict[Scope, tuple[str, ...]] = {
    "kernel": (),
    "thread": (),
    "warp": ("laneid",),
    "warpgroup": ("laneid", "wid_in_wg"),
    "cta": ("laneid", "warpid"),
    "cluster": ("laneid", "warpid", "cta_id"),
}


class ScopeError(RooflakeError):
    """A filter or a scope asks for threads that the algebra cannot describe."""


class NoThreadsError(ScopeError):
    """A filter leaves no thread active."""


@dataclass(frozen=True)
class AxisRange:
    """The `extent` indices `offset`, `offset + stride`, and so on, of one axis."""

    extent: int
    offset: int = 0
    stride: int = 1

    def __post_init__(self) -> None:
        if self.extent < 1 or self.offset < 0 or self.stride < 1:
            raise ScopeError(f"{self!r} needs a positive extent and stride, and an offset from 0")

    def __str__(self) -> str:
        steps = f" in steps of {self.stride}" if self.stride > 1 else ""
        return f"{self.offset}..{self.last}{steps}"

    @property
    def indices(self) -> range:
        return range(self.offset, self.offset + self.extent * self.stride, self.stride)

    @property
    def last(self) -> int:
        return self.indices[-1]

    def clip(self, low: int, high: int) -> AxisRange:
        """Keep the indices from `low` up to, but not including, `high`."""
        first, stop = (max(0, -((self.offset - bound) // self.stride)) for bound in (low, high))
        kept = self.indices[first:stop]
        if not kept:
            raise NoThreadsError(f"empty range: none of {self} is in [{low}, {high})")
        return AxisRange(len(kept), kept[0], self.stride)

    def modulo(self, modulus: int, remainder: int) -> AxisRange:
        """Keep the indices that leave `remainder` when divided by `modulus`."""
        if modulus < 1:
            raise ScopeError(f"the modulus must be positive, not {modulus}")
        stride = lcm(self.stride, modulus)
        one_period = self.indices[: stride // self.stride]
        first = next((index for index in one_period if (index - remainder) % modulus == 0), None)
        if first is None:
            raise NoThreadsError(f"empty range: none of {self} is {remainder} modulo {modulus}")
        return AxisRange((self.last - first) // stride + 1, first, stride)


class Binding(NamedTuple):
    """What the bounds of a range filter count. The two thread kinds ignore `axis`."""

    axis: str
    kind: Kind = "flat"


class Split(NamedTuple):
    inter: dict[str, AxisRange]
    """The axes that number a scope's instances."""
    intra: dict[str, AxisRange]
    """The axes of the threads that cooperate in one instance."""


@dataclass(frozen=True)
class ActiveSet:
    """Every combination of a lane, a warp, and a CTA numbered within its cluster."""

    laneid: AxisRange
    warpid: AxisRange
    cta_id: AxisRange

    @classmethod
    def of(cls, *, warps: int, ctas: int = 1, lanes: int = WARP_SIZE) -> ActiveSet:
        """Return the threads that are active when a kernel starts."""
        return cls(AxisRange(lanes), AxisRange(warps), AxisRange(ctas))

    @property
    def size(self) -> int:
        return self.laneid.extent * self.warpid.extent * self.cta_id.extent

    def narrow(self, binding: Binding, low: int, high: int) -> ActiveSet:
        """Keep the threads whose index, counted as `binding` says, is in [low, high)."""
        if low >= high:
            raise ScopeError(f"the bounds [{low}, {high}) are empty or inverted")
        axis, kind = binding
        _require_known("kind", kind, get_args(Kind))
        if kind == "cta_thread":
            return _clip_threads(self, low, high)
        if kind == "wg_thread":
            return _clip_warpgroup_threads(self, low, high)
        indices = self._axis(axis)
        if kind != "flat" and (axis != "warpid" or indices.stride != 1):
            raise ScopeError(f"a {kind} filter needs consecutive warps, not {axis} {indices}")
        if kind == "wg_outer":
            if not _is_whole_warpgroups(indices):
                raise ScopeError(f"warps {indices} are not aligned to WG_SIZE ({WG_SIZE} warps)")
            low, high = low * WG_SIZE, high * WG_SIZE
        elif kind == "w_inner":
            if not _is_in_one_warpgroup(indices):
                raise ScopeError(f"the warp range {indices} spans multiple warpgroups")
            first = indices.offset - indices.offset % WG_SIZE
            low, high = first + low, first + high
        return replace(self, **{axis: indices.clip(low, high)})

    def modulo(self, axis: str, modulus: int, remainder: int) -> ActiveSet:
        """Keep the threads whose index on `axis` leaves `remainder` when divided by `modulus`."""
        return replace(self, **{axis: self._axis(axis).modulo(modulus, remainder)})

    def split(self, scope: Scope) -> Split:
        """Divide the axes into those between the instances of `scope` and those within one."""
        _require_known("scope", scope, tuple(_COOPERATING))
        axes = {name: self._axis(name) for name in get_args(Axis)}
        if scope == "warpgroup":
            axes["wid_in_wg"], axes["wgid"] = _factor(axes.pop("warpid"))
        intra = {name: axes.pop(name) for name in _COOPERATING[scope]}
        return Split(axes, intra)

    def _axis(self, name: str) -> AxisRange:
        _require_known("axis", name, get_args(Axis))
        indices: AxisRange = getattr(self, name)
        return indices


@dataclass(frozen=True)
class ExecContext:
    """An active set seen from a scope. To undo a step, keep the context that it started from."""

    active: ActiveSet
    scope: Scope = "kernel"
    inter: dict[str, AxisRange] = field(init=False, compare=False)
    intra: dict[str, AxisRange] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        for name, axes in self.active.split(self.scope)._asdict().items():
            object.__setattr__(self, name, axes)

    def enter(self, scope: Scope) -> ExecContext:
        """Regroup the same threads by a narrower or a wider scope."""
        return ExecContext(self.active, scope)

    def narrow(self, binding: Binding, low: int, high: int) -> ExecContext:
        return ExecContext(self.active.narrow(binding, low, high), self.scope)

    def modulo(self, axis: str, modulus: int, remainder: int) -> ExecContext:
        return ExecContext(self.active.modulo(axis, modulus, remainder), self.scope)


def _require_known(what: str, name: str, known: tuple[str, ...]) -> None:
    if name not in known:
        raise ValueError(f"unknown {what} '{name}'; use one of {', '.join(known)}")


def _is_whole_warpgroups(warps: AxisRange) -> bool:
    return warps.offset % WG_SIZE == warps.extent % WG_SIZE == 0


def _is_in_one_warpgroup(warps: AxisRange) -> bool:
    return warps.offset // WG_SIZE == warps.last // WG_SIZE


def _factor(warps: AxisRange) -> tuple[AxisRange, AxisRange]:
    """Split a range of warps into the warps within a warpgroup, and the warpgroups."""
    group, within = divmod(warps.offset, WG_SIZE)
    if warps.stride == 1 and _is_whole_warpgroups(warps):
        return AxisRange(WG_SIZE), AxisRange(warps.extent // WG_SIZE, group)
    if warps.stride == 1 and _is_in_one_warpgroup(warps):
        return AxisRange(warps.extent, within), AxisRange(1, group)
    raise ScopeError(f"the warp range {warps} crosses warpgroup boundary unaligned, or has gaps")


def _clip_threads(active: ActiveSet, low: int, high: int) -> ActiveSet:
    """Keep the threads whose `32 * warp + lane` is in [low, high), if they form a box."""
    lanes, warps = active.laneid, active.warpid
    first, last = WARP_SIZE * warps.offset + lanes.offset, WARP_SIZE * warps.last + lanes.last
    if low <= first and last < high:
        return active
    if lanes.stride != 1 or warps.stride != 1:
        raise ScopeError("a thread filter needs consecutive lanes and warps")
    kept = {}
    for warp in warps.indices:
        with suppress(NoThreadsError):
            kept[warp] = lanes.clip(low - WARP_SIZE * warp, high - WARP_SIZE * warp)
    if not kept:
        raise NoThreadsError(f"empty range: no active thread is in [{low}, {high})")
    if len(kept) > 1 and set(kept.values()) != {lanes}:
        raise ScopeError(f"threads [{low}, {high}) are non-rectangular: they take parts of warps")
    return replace(active, laneid=kept[min(kept)], warpid=AxisRange(len(kept), min(kept)))


def _clip_warpgroup_threads(active: ActiveSet, low: int, high: int) -> ActiveSet:
    within, groups = _factor(active.warpid)
    relative = replace(active, warpid=within)
    clipped = _clip_threads(relative, low, high)
    if clipped == relative:
        return active
    if groups.extent > 1:
        raise ScopeError(f"threads [{low}, {high}) would be taken from multiple warpgroups")
    first = groups.offset * WG_SIZE + clipped.warpid.offset
    return replace(clipped, warpid=AxisRange(clipped.warpid.extent, first))
