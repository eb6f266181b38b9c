"""Parse shape text into numbers."""

from dataclasses import dataclass
from itertools import count

import polars as pl

from rooflake.tensors.columns import starts

TOO_MANY = 2**64
"""The cap on element counts. Times any 64-bit dimension, it still fits 128 bits."""


@dataclass(frozen=True)
class Shapes:
    """Many tensors' dimensions, end to end. The other columns have one row per tensor."""

    dimensions: pl.Series
    start: pl.Series
    rank: pl.Series
    elements: pl.Series


def parse_shapes(text: pl.Series) -> Shapes:
    """Parse one tidy shape per row. An empty shape has rank 0 and no elements."""
    parts = text.str.split(",")
    lengths = parts.list.len().cast(pl.Int64)
    dimensions = parts.explode().cast(pl.Int64, strict=False)
    start, rank = starts(lengths), lengths * (text != "").cast(pl.Int64)
    elements = (rank > 0).cast(pl.Int128)
    limit = pl.lit(TOO_MANY, pl.Int128)
    for axis in count():
        longer = (rank > axis).arg_true()
        if longer.is_empty():
            break
        dimension = dimensions.gather(start.gather(longer) + axis).cast(pl.Int128)
        elements.scatter(longer, (elements.gather(longer) * dimension).clip(upper_bound=limit))
    # A dimension that is too long for 64 bits has made its product NULL.
    return Shapes(dimensions, start, rank, elements.fill_null(limit))
