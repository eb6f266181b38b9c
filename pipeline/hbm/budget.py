"""The HBM budget: how it is written, and which rows it drops."""

import re
from fractions import Fraction

import polars as pl

from rooflake.errors import UsageError
from rooflake.hbm.footprint import DEFAULT_BUDGET_BYTES

NO_LIMIT = 0
_UNITS = {"": 1, "b": 1} | {
    prefix + unit: base**power
    for power, prefix in enumerate("kmgtp", start=1)
    for unit, base in (("ib", 1024), ("b", 1000))
}


def budget_bytes(budget: str | None, memory_bytes: int) -> int:
    """Resolve `48GiB`, `50%`, `0` (no limit) or `default` for a device of this much memory."""
    if budget is None or budget == "default":
        return min(DEFAULT_BUDGET_BYTES, memory_bytes)
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]*|%)\s*", budget.lower())
    if not match or (match[2] != "%" and match[2] not in _UNITS):
        raise UsageError(
            f"'{budget}' is not a budget; give a size such as 48GiB, a share of the device's "
            "memory such as 50%, or 0 for no limit"
        )
    size = Fraction(match[1]) * (
        Fraction(memory_bytes, 100) if match[2] == "%" else _UNITS[match[2]]
    )
    return min(max(int(size), 1), 2**63 - 1) if size else NO_LIMIT


def over_budget() -> pl.Expr:
    """A row of unknown size is kept. One too large for 64 bits is over any budget."""
    budget = pl.col("budget_bytes")
    return (
        pl.col("too_large") | ((budget != NO_LIMIT) & (pl.col("hbm_bytes") > budget))
    ).fill_null(False)
