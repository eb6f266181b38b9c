"""Vendors' op tables, and how they hand operands to the families' formulas."""

import pytest
from builders import land, op, rows, write_op_table, write_trace

from rooflake.read.ascend.op_table import ASCEND
from rooflake.read.tenstorrent.op_table import TENSTORRENT
from rooflake.work.families import indexing, vector
from rooflake.work.model import Model
from rooflake.work.op_table import OpTable


def test_each_vendor_has_its_own_names():
    assert (ASCEND.find("Conv2d"), TENSTORRENT.find("Conv2D")) == (None, None)
    assert ASCEND.find("Conv2D").model.formula is not TENSTORRENT.find("Conv2d").model.formula


def test_a_trace_has_its_vendors_ops_and_a_per_op_table_anyones(data, lake):
    embedding = op("Embeddings", "4;9999,8", "4,8")
    write_trace(data / "run", [embedding])
    write_op_table(data / "tables/Embeddings.csv", [embedding])
    found = rows(land(data, lake), "SELECT kind, op_class FROM ops ORDER BY kind")
    assert found == [("table", "indexing"), ("trace", "unknown")]


@pytest.mark.parametrize(
    ("slots", "message"),
    [({}, "needs the slot of its operand 'table'"), ({"table": 0, "tabel": 1}, "tabel")],
)
def test_a_missing_or_misspelt_operand_is_an_error(slots, message):
    with pytest.raises(TypeError, match=message):
        Model("indexing", indexing.gather, "Lookup", **slots)


def test_an_op_type_has_one_model():
    with pytest.raises(ValueError, match="two models cover Twice"):
        OpTable(Model("sort", vector.sort, "Twice"), Model("sort", vector.sort, "Once Twice"))
