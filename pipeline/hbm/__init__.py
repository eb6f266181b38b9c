"""What an op keeps in device memory, and the budget that it must fit."""

from rooflake.hbm.budget import DEFAULT_BUDGET_BYTES, exceeds_budget
from rooflake.hbm.footprint import row_bytes, tensor_bytes

__all__ = ["DEFAULT_BUDGET_BYTES", "exceeds_budget", "row_bytes", "tensor_bytes"]
