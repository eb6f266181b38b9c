"""An op's signature: text that is equal for two ops exactly when they ask for the same work."""

import polars as pl

from rooflake.tensors.operands import Tensors

_FACTS = ("attributes", "math_fidelity", "collective", "group_size", "message_bytes", "placement")


def with_signature(ops: pl.DataFrame, tensors: Tensors) -> pl.DataFrame:
    """Add `signature`: the op type, its tensors, and the stated facts that change its cost."""
    # Absent trailing slots are left out, because newer profilers list more of them.
    parts = [
        pl.col("op").fill_null(""),
        pl.col("input_shapes").str.strip_chars_end(";").fill_null(""),
        pl.lit(tensors.input_slots.identity),
        pl.col("output_shapes").str.strip_chars_end(";").fill_null(""),
        pl.lit(tensors.output_slots.identity),
        *(f"{name}: " + pl.col(name).cast(pl.String) for name in _FACTS if ops[name].count()),
    ]
    return ops.with_columns(signature=pl.concat_str(parts, separator="\n", ignore_nulls=True))
