"""What holds for every reader."""

import gzip
import json

import polars as pl
import pytest
from builders import A2, land, op, rows, write_op_table, write_trace

import rooflake
from rooflake.read.ascend.op_table import ASCEND
from rooflake.read.batch import Batch, split_descriptions
from rooflake.read.reader import Reader
from rooflake.read.readers import READERS


class JsonReader(Reader):
    name, kind, vendor, op_table = "synthetic_json", "trace", "HUAWEI", ASCEND

    def claims(self, file):
        return file.first_bytes(7) == b'{"ops":'

    def read(self, file):
        ops = pl.DataFrame(json.loads(b"".join(file.chunks(1000)))["ops"])
        ops = ops.with_row_index("line", 1).with_columns(rule=pl.lit(None, pl.String))
        yield Batch(*split_descriptions(ops, ["op", "input_shapes", "input_dtypes"]))


@pytest.mark.parametrize(("name", "pack"), [("run.json", bytes), ("run.json.gz", gzip.compress)])
def test_a_reader_needs_no_table_with_a_header(data, lake, monkeypatch, name, pack):
    monkeypatch.setitem(READERS, JsonReader.name, JsonReader())
    cast = {"op": "Cast", "input_shapes": "4,8", "input_dtypes": "FLOAT", "duration_us": 3.0}
    (data / name).write_bytes(pack(json.dumps({"ops": [cast, cast]}).encode()))
    (data / "other.json").write_text('{"Name": 1, "Type": 2, "Duration(us)": 3}')
    found = rows(land(data, lake), "SELECT op_class, hbm_bytes, duration_us FROM ops")
    assert found == [("elementwise", 128, 3.0)] * 2


@pytest.mark.parametrize("padded", [[1], [1, 2, 3], [2]], ids=["first", "all", "one"])
def test_a_trailing_separator_in_a_per_op_table_is_harmless(data, lake, padded):
    path = write_op_table(data / "Add.csv", [op(inputs=f"{size};{size}") for size in (1, 2, 3)])
    lines = path.read_text().splitlines()
    path.write_text("".join(f"{line}{',' * (n in padded)}\n" for n, line in enumerate(lines)))
    assert rows(land(data, lake), "SELECT line, duration_us FROM ops ORDER BY 1") == [
        (line, 10.0) for line in (2, 3, 4)
    ]


@pytest.mark.parametrize("misspelt", ["Input Shape", "Output Data Tpyes"])
def test_a_misspelt_tensor_column_fails_the_file(data, lake, misspelt):
    path = write_trace(data, [op()])
    right = "Input Shapes" if misspelt.startswith("Input") else "Output Data Types"
    path.write_text(path.read_text().replace(right, misspelt))
    (cause,) = rooflake.backfill(data, lake, device=A2).failed.values()
    assert cause == f"line 1: '{misspelt}' is not read; give it as '{right}'"


def test_each_rejected_row_has_its_rule_and_reason(data, lake):
    trace = [
        op(us="fast"),
        op(us=-1.0),
        op(inputs="4,096;-1"),
        op(inputs=",".join("1" * 65)),
        op(inputs="99999999,99999999"),
        op(inputs=f"{2**62},{2**62}"),
        op() | {"aic_mac_time(us)": "?"},
    ]
    write_trace(data, trace)
    assert rows(land(data, lake), "SELECT rule, reason FROM rejected ORDER BY line") == [
        ("not_a_number", "malformed"),
        ("out_of_range", "malformed"),
        ("bad_shape", "malformed"),
        ("tensor_limit", "malformed"),
        ("over_budget", "over_budget"),
        ("footprint_overflow", "over_budget"),
    ]
