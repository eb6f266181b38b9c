import random

import numpy as np
import polars as pl
import pytest
from builders import collective, land, matmul, op, write_op_table, write_rank, write_trace
from scipy import stats

import rooflake
from rooflake.errors import UsageError


def calls(m, us, count, chance, noise=0.02, **cells):
    return [matmul(m, us=round(us * chance.gauss(1, noise), 3), **cells) for _ in range(count)]


def verdicts(comparison):
    return {row["input_shapes"][0][0]: row["verdict"] for row in comparison.rows}


def test_every_verdict_and_an_exact_split(data, lake):
    chance = random.Random(1)
    # m: (base time, base calls, new time, new calls, noise)
    plan = {
        1: (100, 20, 110, 20, 0.02),
        2: (100, 20, 80, 30, 0.02),
        3: (100, 20, 100, 25, 0.005),
        4: (100, 3, 130, 3, 0.3),
        5: (0, 0, 50, 2, 0),
        6: (70, 1, 0, 0, 0),
        10**6: (900, 2, 990, 2, 0),
    }
    sides = {"base": [], "new": []}
    for m, (base_us, base_calls, new_us, new_calls, noise) in plan.items():
        sides["base"] += calls(m, base_us, base_calls, chance, noise)
        sides["new"] += calls(m, new_us, new_calls, chance, noise)
    for name, rows in sides.items():
        write_trace(data / name, rows)
    comparison = rooflake.compare("base", "new", land(data, lake, budget="1GiB"))
    names = ["slower", "faster", "unchanged", "inconclusive", "added", "removed", "over_budget"]
    assert verdicts(comparison) == dict(zip(plan, names, strict=True))
    base, new = (sum(row["Duration(us)"] for row in rows) for rows in sides.values())
    parts = [comparison.total(f"{part}_us") for part in ("speed", "call_count", "added", "removed")]
    assert (comparison.total("delta_us"), sum(parts)) == pytest.approx((new - base,) * 2, rel=1e-12)
    assert parts[2:] == [100, -70]
    deltas = [row["delta_us"] for row in comparison.rows]
    assert deltas == sorted(deltas, reverse=True)


def compared(data, lake, base, new):
    """Compare two traces, each given as the calls' times by a matmul's m."""
    for name, times in (("base", base), ("new", new)):
        write_trace(data / name, [matmul(m, us=float(us)) for m in times for us in times[m]])
    comparison = rooflake.compare("base", "new", land(data, lake))
    return {row["input_shapes"][0][0]: row for row in comparison.rows}


@pytest.mark.parametrize(("risen", "verdict"), [(1, "inconclusive"), (10, "slower")])
def test_a_p_value_of_0_003_among_twenty_counts_only_if_many_share_it(data, lake, risen, verdict):
    # Without a correction it would always count, and with Bonferroni's never.
    scatter = np.tile([0.075, -0.075], 5)
    base = {m: [100] * 10 for m in range(1, 21)}
    new = {m: 100 * np.exp(scatter + 0.1 * (m <= risen)) for m in base}
    found = compared(data, lake, base, new)[1]
    assert (found["p_value"], found["verdict"]) == (pytest.approx(0.003, rel=0.1), verdict)


def test_p_values_are_two_sided_and_paired_if_the_counts_are_equal(data, lake):
    layers = np.array([50, 80, 100, 130, 170, 220, 300])
    base = {1: layers, 2: [100, 104, 97, 108, 95, 101, 99]}
    new = {1: layers * [1.1, 1.02, 1.07, 0.98, 1.05, 1.09, 1.03], 2: [104, 125, 98, 117] * 2}
    found = compared(data, lake, base, new)
    paired = stats.ttest_rel(np.log(new[1]), np.log(base[1]))
    assert found[1]["p_value"] == pytest.approx(paired.pvalue, rel=0.1)
    # Welch's statistic, with the degrees of freedom of the smaller sample.
    welch = stats.ttest_ind(np.log(new[2]), np.log(base[2]), equal_var=False)
    assert found[2]["p_value"] == pytest.approx(2 * stats.t.sf(welch.statistic, 6), rel=0.1)


def test_a_single_call_is_tested_against_the_spread_of_all_changes(data, lake):
    changes = [0.2, -0.08, -0.05, -0.03, 0, 0.01, 0.04, 0.06, 0.07]
    new = {m: [100 * np.exp(change)] for m, change in enumerate(changes, 1)}
    found = compared(data, lake, {m: [100] for m in new}, new)
    spread = stats.median_abs_deviation(changes, scale="normal")
    assert found[1]["p_value"] == pytest.approx(2 * stats.t.sf(0.2 / spread, 5), rel=0.1)


def test_identical_calls_still_have_the_timers_noise(data, lake):
    found = compared(data, lake, {1: [100] * 7}, {1: [101] * 7})
    t = np.log(1.01) / (0.005 / np.sqrt(7))
    assert found[1]["p_value"] == pytest.approx(2 * stats.t.sf(t, 6), rel=0.15)


def test_two_calls_are_enough_for_a_large_change(data, lake):
    for name, times in (("base", (100.0, 104.0)), ("new", (1050.0, 980.0))):
        write_trace(data / name, [matmul(us=us) for us in times])
    assert verdicts(rooflake.compare("base", "new", land(data, lake))) == {256: "slower"}


def test_waiting_is_no_regression_and_a_slower_transfer_is(data, lake):
    names = [f"hcom_allReduce__1_{call}_1" for call in range(10)]
    for name, us, link_ms in (("base", 120.0, 0.1), ("waits", 900.0, 0.1), ("slow", 220.0, 0.2)):
        write_rank(
            data / name,
            0,
            [collective(call, us) for call in names],
            dict.fromkeys(names, (2, link_ms)),
        )
    land(data, lake)
    (waits,), (slow,) = (rooflake.compare("base", name, lake).rows for name in ("waits", "slow"))
    assert (waits["verdict"], waits["delta_us"], waits["waiting_us"]) == ("unchanged", 7800, 7800)
    assert (slow["verdict"], slow["waiting_us"]) == ("slower", 0)


def test_longer_captures_and_more_ranks_are_put_on_one_footing(data, lake):
    write_rank(data / "short", 0, [op()])
    for rank in range(2):
        write_rank(data / "long", rank, [op(Step_Id=step) for step in range(3)])
    comparison = rooflake.compare("short", "long", land(data, lake))
    (row,) = comparison.rows
    assert (row["verdict"], row["delta_us"], row["delta_per_step_us"]) == ("unchanged", 20, 0)
    assert "Per step (1 and 3 steps)" in comparison.lines()[-1]


def test_tables_are_compared_row_by_row_and_not_with_traces(data, lake):
    chance = random.Random(2)
    for name, factor in (("base", 1), ("new", 2)):
        rows = [row for m in range(2, 30) for row in calls(m, 100, 1, chance, 0.01)]
        write_op_table(
            data / name / "MatMulV3.csv", [matmul(1, us=100.0 * factor), matmul(99, us=0), *rows]
        )
    write_trace(data / "trace", [op()])
    comparison = rooflake.compare("base", "new", land(data, lake))
    assert [row["input_shapes"][0][0] for row in comparison.slower] == [1]
    assert verdicts(comparison)[99] == "inconclusive"
    with pytest.raises(UsageError, match="is a table"):
        rooflake.compare("base", "trace", lake)


def test_noise_on_a_real_profile_is_no_regression_and_eight_percent_is(corpus, data, lake):
    real = pl.read_csv(
        next((corpus / "ascend/llm_training").rglob("kernel_details.csv")), infer_schema=False
    )
    us, chance = pl.col("Duration(us)").cast(float), random.Random(3)
    counts = (
        real.filter(pl.col("Type").str.starts_with("MatMul"))
        .group_by("Input Shapes", "Output Shapes")
        .len()
    )
    targets = counts.filter(len=28).sort(pl.all()).rows()
    for seed in range(20):
        inputs, outputs, _ = targets[seed % len(targets)]
        is_target = (pl.col("Input Shapes") == inputs) & (pl.col("Output Shapes") == outputs)
        for name, factor in (("base", 1), ("same", 1), ("slow", 1.08)):
            noise = pl.Series([chance.gauss(1, 0.03) for _ in range(real.height)])
            (data / f"{name}{seed}").mkdir()
            noisy = real.with_columns(us * noise * pl.when(is_target).then(factor).otherwise(1))
            noisy.write_csv(data / f"{name}{seed}/kernel_details.csv")
    land(data, lake)
    false_alarms = [
        rooflake.compare(f"base{seed}", f"same{seed}", lake).slower for seed in range(20)
    ]
    assert sum(map(bool, false_alarms)) <= 1
    for seed in range(20):
        found = rooflake.compare(f"base{seed}", f"slow{seed}", lake).slower
        assert (found[0]["op_class"], found[0]["new_calls"]) == ("matmul", 28)
