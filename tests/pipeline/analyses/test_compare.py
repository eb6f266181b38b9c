import random

import polars as pl
import pytest
from builders import collective, land, matmul, op, write_op_table, write_rank, write_trace

import rooflake
from rooflake.errors import UsageError


def calls(m, us, count, chance, noise=0.02, **cells):
    return [matmul(m, us=round(us * chance.gauss(1, noise), 3), **cells) for _ in range(count)]


def verdicts(comparison):
    return {it["input_shapes"][0][0]: it["verdict"] for it in comparison.rows}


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
    base, new = (sum(it["Duration(us)"] for it in rows) for rows in sides.values())
    parts = [comparison.total(f"{it}_us") for it in ("speed", "call_count", "added", "removed")]
    assert (comparison.total("delta_us"), sum(parts)) == pytest.approx((new - base,) * 2, rel=1e-12)
    assert parts[2:] == [100, -70]
    deltas = [it["delta_us"] for it in comparison.rows]
    assert deltas == sorted(deltas, reverse=True)


def test_two_calls_are_enough_for_a_large_change(data, lake):
    for name, times in (("base", (100.0, 104.0)), ("new", (1050.0, 980.0))):
        write_trace(data / name, [matmul(us=it) for it in times])
    assert verdicts(rooflake.compare("base", "new", land(data, lake))) == {256: "slower"}


def test_waiting_is_no_regression_and_a_slower_transfer_is(data, lake):
    names = [f"hcom_allReduce__1_{at}_1" for at in range(10)]
    for name, us, link_ms in (("base", 120.0, 0.1), ("waits", 900.0, 0.1), ("slow", 220.0, 0.2)):
        write_rank(
            data / name, 0, [collective(it, us) for it in names], dict.fromkeys(names, (2, link_ms))
        )
    land(data, lake)
    (waits,), (slow,) = (rooflake.compare("base", it, lake).rows for it in ("waits", "slow"))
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
        rows = [it for m in range(2, 30) for it in calls(m, 100, 1, chance, 0.01)]
        write_op_table(
            data / name / "MatMulV3.csv", [matmul(1, us=100.0 * factor), matmul(99, us=0), *rows]
        )
    write_trace(data / "trace", [op()])
    comparison = rooflake.compare("base", "new", land(data, lake))
    assert [it["input_shapes"][0][0] for it in comparison.slower] == [1]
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
