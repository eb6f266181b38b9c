import math
from fractions import Fraction

import pytest
from descriptions import describe, frame, worked
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.errors import UsageError
from rooflake.hbm import DEFAULT_BUDGET_BYTES, exceeds_budget, row_bytes, tensor_bytes
from rooflake.tensors import dtype_bytes, tidy
from rooflake.work import work

BF16 = "DT_BF16"


@pytest.mark.parametrize(
    ("shape", "element", "count"),
    [
        ((128, 5120), 2, 1_310_720),
        ((), 4, 0),
        ((1024,), 4, 4096),
        ((4096, 8192), 1, 33_554_432),
        ((0, 100), 2, 0),
        ((4096, 4096), "INT4", 8 * 2**20),
        ((3,), "INT4", 2),
        ((32, 32), "BFLOAT8_B", 1088),
        ((2**63 - 1,), 1, 2**63 - 1),
        ((2**62,), 2, None),
        ((2**32, 2**32), 1, None),
        ((2**62,) * 5, "UINT1", None),
        ((10**30,), 1, None),
    ],
)
def test_tensor_bytes(shape, element, count):
    assert tensor_bytes(shape, element) == count


@pytest.mark.parametrize(
    ("row", "count"),
    [
        (([(128, 5120), (5120, 768)], [(128, 768)], [BF16, BF16], [BF16]), 9_371_648),
        (([(100, 200)], [(100, 300)], ["DT_FLOAT32"], None), 200_000),
        (([(10, 10), (10, 20)], [(10, 20)], [BF16], [BF16]), 1000),
        (([(4096, 8192)], [(4096, 4096)], ["DT_FLOAT8_E4M3"], ["DT_FLOAT8_E4M3"]), 50_331_648),
        (([], [(100, 200)], [], [BF16]), 40_000),
        (([(8,), (), (8,)], [], ["INT8", "", "FLOAT"]), 40),
    ],
    ids=["two inputs", "outputs take input dtypes", "missing dtype", "fp8", "no inputs", "gap"],
)
def test_row_bytes(row, count):
    assert row_bytes(*row) == count


def test_the_default_budget_is_32_gib():
    assert DEFAULT_BUDGET_BYTES == 32 * 2**30
    assert exceeds_budget([(128, 5120)], [(128, 768)], [BF16], [BF16]) == (False, 1_507_328)
    large = (2**20, 4096)
    assert exceeds_budget([large] * 2, [large], ["FLOAT"] * 2, ["FLOAT"]) == (True, 48 * 2**30)


@pytest.mark.parametrize(
    ("budget", "over"), [(1000, True), (39_999, True), (40_000, False), (0, False)]
)
def test_only_a_row_strictly_over_the_budget_exceeds_it(budget, over):
    assert exceeds_budget([(100, 100)], [], ["DT_FLOAT32"], budget_bytes=budget) == (over, 40_000)


def test_a_row_past_64_bits_exceeds_any_budget():
    assert exceeds_budget([(2**62,)], [(2**62,)], ["INT8"], budget_bytes=0) == (True, None)


def test_a_negative_dimension_is_refused():
    with pytest.raises(UsageError, match="'-1,4'"):
        tensor_bytes((-1, 4), 2)


def test_an_output_updated_in_place_counts_once():
    assert worked("ScatterNdUpdate", "100,8;2,1;2,8", "100,8").hbm_bytes == 1600 + 4 + 32
    assert worked("TensorScatterUpdate", "100,8;2,1;2,8", "100,8").hbm_bytes == 3200 + 4 + 32


TENSORS = st.tuples(
    st.lists(st.integers(0, 5000) | st.integers(0, 2**63 - 1), max_size=5),
    st.sampled_from(["INT4", "BFLOAT4_B", "INT8", BF16, "DOUBLE", "INVENTED"]),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.lists(st.lists(TENSORS, min_size=1, max_size=4), min_size=1, max_size=8))
def test_the_footprint_equals_unbounded_integer_arithmetic(rows):
    described = (
        describe(
            "Custom",
            ";".join(",".join(map(str, shape)) for shape, _ in row),
            None,
            input_dtypes=";".join(dtype for _, dtype in row),
        )
        for row in rows
    )
    sizes = (
        sum(math.ceil(math.prod(s) * Fraction(dtype_bytes(dtype))) for s, dtype in row if s)
        for row in rows
    )
    assert work(tidy(frame(*described))).select("hbm_bytes", "too_large").rows() == [
        (size, False) if size < 2**63 else (None, True) for size in sizes
    ]
