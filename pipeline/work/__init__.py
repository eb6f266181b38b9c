"""What each op does, on any device: its FLOPs and its memory traffic."""

import polars as pl

from rooflake.schema.derived import WORK
from rooflake.work.flops_and_traffic import with_logical_work, with_work
lazy from rooflake.read.msmodeling.attributes import with_parameters
lazy from rooflake.read.msmodeling.op_table import ANY_VENDOR

__all__ = ["work"]


def work(descriptions: pl.DataFrame) -> pl.DataFrame:
    """Add the WORK columns and `signature` to tidy descriptions of any vendor's ops."""
    # A caller's frame is read as a per-op table is: any vendor's op, with attributes as text.
    if descriptions.is_empty():
        return descriptions.with_columns(*WORK.empty(), signature=pl.lit(None, pl.String))
    ops = with_work(with_parameters(descriptions), ANY_VENDOR)
    return with_logical_work(ops, ANY_VENDOR).drop("parameters")
