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
    budget_bytes(budget, DEFAULT_BUDGET_BYTES)


def over_budget(hbm_bytes: pl.Expr, too_large: pl.Expr, budget: pl.Expr) -> pl.Expr:
    """A row of unknown size is kept. One too large for 64 bits is over any budget."""
    return (too_large | ((budget != NO_LIMIT) & (hbm_bytes > budget))).fill_null(False)


def exceeds_budget(
    input_shapes: Sequence[Shape],
    output_shapes: Sequence[Shape],
    input_dtypes: Sequence[str],
    output_dtypes: Sequence[str] | None = None,
    budget_bytes: int = DEFAULT_BUDGET_BYTES,
) -> tuple[bool, int | None]:
    """Whether one op is over the budget, and its footprint."""
    count = row_bytes(input_shapes, output_shapes, input_dtypes, output_dtypes)
    verdict = over_budget(pl.lit(count, pl.Int64), pl.lit(count is None), pl.lit(budget_bytes))
    return pl.select(verdict).item(), count
