"""An axis of thread coordinates: evenly spaced indices, never none."""

from dataclasses import dataclass
from math import lcm

from rooflake.errors import RooflakeError


class ScopeError(RooflakeError):
    """A filter or a scope asks for threads that the algebra cannot describe."""


class NoThreadsError(ScopeError):
    """A filter leaves no thread active."""


@dataclass(frozen=True)
class AxisRange:
    """The `extent` indices `offset`, `offset + stride`, ... Equal when all three fields are."""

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

    def clip(self, low: int, high: int) -> "AxisRange":
        """Keep the indices from `low` up to, but not including, `high`."""
        first, stop = (max(0, -((self.offset - bound) // self.stride)) for bound in (low, high))
        kept = self.indices[first:stop]
        if not kept:
            raise NoThreadsError(f"empty range: none of {self} is in [{low}, {high})")
        return AxisRange(len(kept), kept[0], self.stride)

    def modulo(self, modulus: int, remainder: int) -> "AxisRange":
        """Keep the indices that leave `remainder` when divided by `modulus`."""
        if modulus < 1:
            raise ScopeError(f"the modulus must be positive, not {modulus}")
        stride = lcm(self.stride, modulus)
        one_period = self.indices[: stride // self.stride]
        first = next((it for it in one_period if (it - remainder) % modulus == 0), None)
        if first is None:
            raise NoThreadsError(f"empty range: none of {self} is {remainder} modulo {modulus}")
        return AxisRange((self.last - first) // stride + 1, first, stride)
