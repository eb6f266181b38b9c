"""Which axes of Q and K are batch, heads and tokens. Traces do not record the layout."""

from dataclasses import dataclass

import polars as pl

from rooflake.tensors.columns import coalesce, holds, minimum, where
from rooflake.tensors.operands import Tensor

_WIDEST_HEAD = 576
_MOST_HEADS = 128


@dataclass(frozen=True)
class Layout:
    """The query's axes: B batch, S sequence, T all tokens, N heads, D head width, H N x D."""

    name: pl.Series
    guessed: pl.Series
    """Whether another layout fits the shapes too."""

    @property
    def packed(self) -> pl.Series:
        """Whether the sequences lie end to end, with no batch axis."""
        return holds(self.name.str.contains("T", literal=True))

    def axis(self, tensor: Tensor, letter: str) -> pl.Series:
        """Return the tensor's length along an axis; NULL where the layout has none."""
        position = self.name.str.find(letter, literal=True)
        fits = tensor.rank == self.name.str.len_bytes()
        return coalesce(*(where(fits & (position == axis), tensor.dim(axis)) for axis in range(4)))

    def fits(self, q: Tensor, k: Tensor) -> pl.Series:
        """Return whether both have one batch, and the key heads divide the query heads."""
        other_batch = self.axis(q, "B") != self.axis(k, "B")
        odd_heads = self.axis(q, "N") % self.axis(k, "N") != 0
        return ~holds(other_batch | odd_heads)

    def tokens(self, tensor: Tensor) -> pl.Series:
        return coalesce(self.axis(tensor, "T"), self.axis(tensor, "B") * self.axis(tensor, "S"))


def find_layout(
    stated: pl.Series, q: Tensor, k: Tensor, stats: Tensor, lengths: Tensor, paged: pl.Series
) -> Layout:
    """Take the stated layout, else infer it.

    `stats` is the softmax maximum, [B,N,S,8] or [T,N,8]. `lengths` has an entry per sequence.
    """
    q0, q1, q2 = (q.dim(axis) for axis in range(3))
    k0, k1, k2 = (k.dim(axis) for axis in range(3))
    has_stats = stats.rank == 4

    one_head_wide = (q2 <= _WIDEST_HEAD) & (paged | (q2 == k2))
    packed = (stats.rank == 3) | (
        ~has_stats & lengths.has_dimensions & ((lengths.elements != q0) | paged) & one_head_wide
    )
    # Q and K share the batch axis; if that does not decide, sequences are longer than batches.
    undecided = ~has_stats & ~paged & (q0 == k0) & (q1 == k1)
    batch_first = where(
        has_stats & (q0 != q1), q0 == stats.dim(0), paged | ((q0 == k0) & ~(undecided & (q0 > q1)))
    )
    flat = where(packed, "TND", where(batch_first, "BSH", "SBH"))

    may_be_bnsd, may_be_bsnd = q1 % k1 == 0, q2 % k2 == 0
    heads_first = where(
        has_stats & (q1 != q2),
        q1 == stats.dim(1),
        where(paged, (k.rank > 3) | (q1 >= q2), may_be_bnsd & (~may_be_bsnd | (k1 <= k2))),
    )
    both = may_be_bnsd & may_be_bsnd & (k1 != k2) & (k1 <= _MOST_HEADS) & (k2 <= _MOST_HEADS)

    inferred = where(q.rank == 4, where(heads_first, "BNSD", "BSND"), where(q.rank == 3, flat))
    # `BNSD_NBSD` names the output's layout after the query's.
    stated = stated.str.to_uppercase().str.extract("^(BNSD|BSND|SBND|BSH|SBH|TND|NTD|TH)(?:_|$)")
    stated = where(stated.str.len_bytes() == q.rank, stated)
    guessed = where(
        q.rank == 4,
        both & ~has_stats & ~paged,
        undecided & ~packed & (q0 != q1) & (minimum(q0, q1) > 1),
    )
    return Layout(coalesce(stated, inferred), stated.is_null() & holds(guessed))
