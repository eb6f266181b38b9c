import re

import pytest
from descriptions import describe, frame
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.tensors import dtypes_of_row, parse_dtypes, tidy


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("DT_BF16;DT_BF16;DT_INT32", ["DT_BF16", "DT_BF16", "DT_INT32"]),
        ("DT_BF16 DT_BF16 DT_INT32", ["DT_BF16", "DT_BF16", "DT_INT32"]),
        ("DT_FLOAT16", ["DT_FLOAT16"]),
        ('"DT_BF16;DT_INT32"', ["DT_BF16", "DT_INT32"]),
        ("INT8;;FLOAT", ["INT8", "", "FLOAT"]),
        (" INT8 ; ; FLOAT ", ["INT8", "", "FLOAT"]),
        ("", []),
        (None, []),
    ],
)
def test_dtype_lists(cell, names):
    assert parse_dtypes(cell) == names


def test_dtypes_of_a_row():
    row = {"Input Data Types": '"DT_BF16;DT_BF16;INT32"', "Output Data Types": '"DT_BF16;FLOAT"'}
    assert dtypes_of_row(row) == (["DT_BF16", "DT_BF16", "INT32"], ["DT_BF16", "FLOAT"])
    assert dtypes_of_row({}) == ([], [])


def test_spaces_go_and_empty_slots_stay():
    row = describe("Add", " 2, 3 ; ;4;()", "", input_dtypes="FLOAT INT8", input_formats="ND ; NULL")
    tidied = tidy(frame(row)).select("^input_(shapes|dtypes|formats)$", "output_shapes", "fault")
    assert tidied.row(0) == ("2,3;;4;", "FLOAT;INT8", "ND;NULL", "", None)


@pytest.mark.parametrize(
    "cell", ["4096 1024", "-1,4", "2,,3", "2,3,", "2x3", "FLOAT;FLOAT", "2,3;N/A", "4()", "\u0663"]
)
def test_a_cell_that_is_no_shape_is_quoted_and_its_neighbours_are_sound(cell):
    good = describe("Add", "2,3", "2,3")
    faults = tidy(frame(good, describe("Add", "2,3", cell), good))["fault"].to_list()
    assert faults[0] is faults[2] is None
    assert f"output shapes '{cell}'" in faults[1]


@pytest.mark.parametrize("cell", ["4,096", "4.0961E+07", "4096.1024", "1/2/2024"])
def test_a_spreadsheets_work_is_named(cell):
    assert "spreadsheet" in tidy(frame(describe("Add", cell, "2")))["fault"][0]


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.text('0123456789,; \t-.eE()"x', max_size=9) | st.text(max_size=5), min_size=1))
def test_tidying_keeps_every_row_and_never_changes_a_number(cells):
    tidied = tidy(frame(*(describe("Add", cell, "2", input_dtypes=cell) for cell in cells)))
    for cell, shapes, fault in zip(cells, tidied["input_shapes"], tidied["fault"], strict=True):
        if fault is None:
            assert re.fullmatch("[0-9,;]*", shapes)
            assert re.findall("[0-9]+|;", shapes) == re.findall("[0-9]+|;", cell)
