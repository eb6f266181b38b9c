"""The text that is equal for two descriptions exactly when they ask for the same work."""

import polars as pl

from rooflake.tensors.slots import Slots

_FACTS = ("attributes", "math_fidelity", "collective", "group_size", "message_bytes", "placement")


def signature(descriptions: pl.DataFrame, inputs: Slots, outputs: Slots) -> pl.Series:
    """Join op, tensors and facts. Absent trailing slots, which newer releases add, go."""
    parts = [
        pl.col("op").fill_null(""),
        pl.col("input_shapes").str.strip_chars_end(";").fill_null(""),
        pl.lit(inputs.identity),
        pl.col("output_shapes").str.strip_chars_end(";").fill_null(""),
        pl.lit(outputs.identity),
        *(
            pl.lit(f"{name}: ") + pl.col(name).cast(pl.String)
            for name in _FACTS
            if descriptions[name].null_count() < descriptions.height
        ),
    ]
    return descriptions.select(pl.concat_str(parts, separator="\n", ignore_nulls=True)).to_series()
