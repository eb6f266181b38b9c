"""Shapes, dtypes and formats."""

from rooflake.tensors.dtypes import canonical_dtype, dtype_bytes
from rooflake.tensors.text import dtypes_of_row, parse_dtypes, tidy

__all__ = ["canonical_dtype", "dtype_bytes", "dtypes_of_row", "parse_dtypes", "tidy"]
