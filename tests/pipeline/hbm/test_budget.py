import pytest
from builders import A2, land, op, rows, write_trace

import rooflake
from rooflake.errors import UsageError
from rooflake.hbm.budget import budget_bytes

GIB = 2**30


@pytest.mark.parametrize(
    ("budget", "memory", "wanted"),
    [
        (None, 64 * GIB, 32 * GIB),
        ("default", 12 * GIB, 12 * GIB),
        ("48GiB", GIB, 48 * GIB),
        ("1.5 gb", GIB, 1_500_000_000),
        ("50%", 64 * GIB, 32 * GIB),
        ("1000", GIB, 1000),
        ("0", GIB, 0),
    ],
)
def test_budgets(budget, memory, wanted):
    assert budget_bytes(budget, memory) == wanted


@pytest.mark.parametrize("budget", ["", "-1", "32G", "lots", "1e9"])
def test_an_unclear_budget_is_refused(budget):
    with pytest.raises(UsageError, match="48GiB"):
        budget_bytes(budget, GIB)


def test_only_a_row_strictly_over_is_dropped_and_its_time_is_reported(data, lake):
    write_trace(
        data, [op("Relu", "250", "250"), op("Relu", "251", "250", 1500.0), op("Custom", None, None)]
    )
    summary = rooflake.backfill(data, lake, device=A2, budget=1000)
    assert rows(lake, "SELECT line, hbm_bytes FROM ops ORDER BY 1") == [(2, 1000), (4, None)]
    query = "SELECT line, reason, hbm_bytes, budget_bytes, duration_us FROM rejected"
    assert rows(lake, query) == [(3, "over_budget", 1002, 1000, 1500)]
    assert "1 over_budget, holding 1.500 ms of measured time" in "\n".join(summary.lines())


def test_a_row_too_large_for_64_bits_is_over_any_budget(data, lake):
    write_trace(data, [op("Relu", f"{2**32},{2**32}", "1"), op("Relu", "9" * 30, "1")])
    assert (
        rows(land(data, lake, budget=0), "SELECT reason, hbm_bytes FROM rejected")
        == [("over_budget", None)] * 2
    )


def test_the_summary_names_an_invented_dtype(data, lake):
    write_trace(data, [op(dtype="DT_POSIT16")])
    assert "posit16" in "\n".join(rooflake.backfill(data, lake, device=A2).notes).lower()
