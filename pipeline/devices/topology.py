"""Chips wired straight to their neighbours: rings, lines, tori and open meshes."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from rooflake.errors import UsageError

ALIASES = {"ring_1d": "ring", "mesh_2d": "torus_2d"}
KINDS = ("ring", "line", "torus_2d", "mesh_2d_no_wrap")
_WRAPPED = ("ring", "torus_2d")
_FLAT = ("ring", "line")


@dataclass(frozen=True)
class Axis:
    """A row or a column of chips."""

    length: int
    wraps: bool = False

    def neighbour(self, at: int, step: int) -> int | None:
        to = (at + step) % self.length if self.wraps else at + step
        return to if 0 <= to < self.length and to != at else None

    def distance(self, first: int, second: int) -> int:
        apart = abs(first - second)
        return min(apart, self.length - apart) if self.wraps else apart

    @property
    def paths(self) -> int:
        """The neighbours of an end chip: two in a ring, but one in a line or a wrapped pair."""
        return len({self.neighbour(0, -1), self.neighbour(0, 1)} - {None})

    @property
    def hops(self) -> int:
        """The distance between the two chips that are farthest apart."""
        return self.length // 2 if self.wraps else self.length - 1

    def part(self, length: int) -> Axis:
        """Return `length` adjacent chips of this axis. They wrap only if they are all of it."""
        return Axis(length, self.wraps and length == self.length)


@dataclass(frozen=True)
class Topology:
    """A rectangle of chips, numbered `row * w + column`."""

    north_south: Axis
    east_west: Axis

    @classmethod
    def of(cls, kind: str, world_size: int, w: int | None = None, h: int | None = None) -> Topology:
        """Lay out `world_size` chips. A 2D kind without `w` and `h` must be square."""
        kind = ALIASES.get(kind, kind)
        if kind not in KINDS:
            raise UsageError(f"no topology is named '{kind}'; use one of {', '.join(KINDS)}")
        if min(size for size in (world_size, w, h) if size is not None) < 1:
            raise UsageError(f"a {kind} needs at least one chip, row and column")
        if w is None and h is None and kind not in _FLAT:
            w = math.isqrt(world_size)
            if w * w != world_size:
                raise UsageError(f"{world_size} chips are no square; give the {kind} a w and an h")
        w = w or world_size // (h or 1)
        h = h or world_size // (w or 1)
        if w * h != world_size:
            raise UsageError(f"w x h is {w} x {h}, which is not {world_size} chips")
        if kind in _FLAT and h > 1:
            raise UsageError(f"a {kind} has one row; for {w} x {h} use torus_2d or mesh_2d_no_wrap")
        return cls(Axis(h, kind in _WRAPPED), Axis(w, kind in _WRAPPED))

    @property
    def axes(self) -> tuple[Axis, Axis]:
        """Axis 0 runs north-south and axis 1 east-west, as Tenstorrent's cluster axes do."""
        return self.north_south, self.east_west

    @property
    def size(self) -> int:
        return self.north_south.length * self.east_west.length

    @property
    def hops(self) -> int:
        """The distance between the two chips that are farthest apart."""
        return self.north_south.hops + self.east_west.hops

    def neighbours(self, rank: int) -> dict[str, int]:
        """Return the chips wired to `rank`, by direction: N, S, W and E."""
        row, column = self._position(rank)
        places = {
            "N": (self.north_south.neighbour(row, -1), column),
            "S": (self.north_south.neighbour(row, 1), column),
            "W": (row, self.east_west.neighbour(column, -1)),
            "E": (row, self.east_west.neighbour(column, 1)),
        }
        return {
            direction: down * self.east_west.length + across
            for direction, (down, across) in places.items()
            if down is not None and across is not None
        }

    def distance(self, first: int, second: int) -> int:
        """Return the hops on the shortest path between two chips."""
        ends = zip(self.axes, self._position(first), self._position(second), strict=True)
        return sum(axis.distance(start, end) for axis, start, end in ends)

    def part(self, ranks: Collection[int]) -> Topology | None:
        """Return the rectangle that `ranks` fill, or None if they leave gaps in it."""
        rows, columns = zip(*map(self._position, ranks), strict=True)
        part = Topology(
            self.north_south.part(max(rows) - min(rows) + 1),
            self.east_west.part(max(columns) - min(columns) + 1),
        )
        return part if part.size == len(ranks) else None

    def _position(self, rank: int) -> tuple[int, int]:
        if not 0 <= rank < self.size:
            raise UsageError(f"rank {rank} is not among the {self.size} chips")
        return divmod(rank, self.east_west.length)


def neighbours(
    kind: str, rank: int, world_size: int, w: int | None = None, h: int | None = None
) -> dict[str, int]:
    """Return the chips wired to `rank` in a topology of that kind and size, by direction."""
    return Topology.of(kind, world_size, w, h).neighbours(rank)
