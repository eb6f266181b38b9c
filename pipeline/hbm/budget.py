"""The HBM budget: how it is written, and which rows it drops."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

import polars as pl

from rooflake.errors import UsageError
from rooflake.hbm.footprint import Shape, row_bytes
from rooflake.sizes import parse_bytes

DEFAULT_BUDGET_BYTES = 32 * 2**30
NO_LIMIT = 0


def budget_bytes(budget: str | None, memory_bytes: int) -> int:
    """Resolve `48GiB`, `50%`, `0` (no limit) or `default` for a device of this much memory."""
    if budget is None or budget == "default":
        return min(DEFAULT_BUDGET_BYTES, memory_bytes)
    share = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", budget)
    try:
        size = math.ceil(Fraction(share[1]) * memory_bytes / 100) if share else parse_bytes(budget)
    except UsageError as error:
        raise UsageError(
            f"the budget {error}, a share of the device's memory such as 50%, or 0 for no limit"
        ) from None
    return min(size, 2**63 - 1)


def check_budget(budget: str | None) -> None:
    """Raise `UsageError` if the budget is not written as `budget_bytes` reads it."""
    budget_bytes(budget, DEFAULT_BUDGET_BYTES)


def flag_over_budget(ops: pl.DataFrame, budget_bytes: int) -> pl.DataFrame:
    """Add `over_budget`. An op of unknown size is kept; one past 64 bits is over any budget."""
    over = (pl.col("hbm_bytes") > budget_bytes).fill_null(False) & (budget_bytes != NO_LIMIT)
    return ops.with_columns(budget_bytes=budget_bytes, over_budget=over | pl.col("too_large"))


def exceeds_budget(
    input_shapes: Sequence[Shape],
    output_shapes: Sequence[Shape],
    input_dtypes: Sequence[str],
    output_dtypes: Sequence[str] | None = None,
    budget_bytes: int = DEFAULT_BUDGET_BYTES,
) -> tuple[bool, int | None]:
    """Return whether one op is over the budget, and its footprint."""
    count = row_bytes(input_shapes, output_shapes, input_dtypes, output_dtypes)
    op = pl.select(hbm_bytes=pl.lit(count, pl.Int64), too_large=count is None)
    return flag_over_budget(op, budget_bytes)["over_budget"].item(), count
