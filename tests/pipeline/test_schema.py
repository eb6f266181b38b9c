import polars as pl
import pytest

from rooflake.read.batch import reject
from rooflake.schema.devices import PEAKS
from rooflake.schema.recorded import GROUP_PLACEMENT


def test_a_column_that_a_frame_lacks_is_null():
    conformed = PEAKS.conform(pl.DataFrame({"flops_per_s": [1]}))
    assert (conformed.schema, conformed.rows()) == (PEAKS.schema, [(None, None, None, 1.0)])


def test_a_misspelt_column_field_or_rule_is_an_error():
    misspelt = PEAKS.empty().rename({"flops_per_s": "flop_per_s"})
    with pytest.raises(KeyError, match="flop_per_s"):
        PEAKS.conform(misspelt)
    with pytest.raises(pl.exceptions.ColumnNotFoundError, match="flops_per_s"):
        PEAKS.pick(misspelt)
    with pytest.raises(KeyError, match="teir"):
        GROUP_PLACEMENT.record({"teir": pl.lit(1)})
    with pytest.raises(KeyError, match="not_a_numbr"):
        reject(misspelt, pl.lit(False), "not_a_numbr", "")
