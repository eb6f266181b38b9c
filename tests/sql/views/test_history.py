import math
import random

import pytest
from builders import collective, land, matmul, rows, write_op_table, write_trace
from scipy import stats

import rooflake

ALERTS = "SELECT collection, input_shapes[1][1] FROM regressions ORDER BY ALL"


def write_nights(folder, seed, nights, noises, slowed_from):
    """Signature m=1 has the first noise, and is 8% slower from one night on."""
    chance = random.Random(seed)
    for night in range(nights):
        calls = []
        for m, noise in enumerate(noises, start=1):
            us = 100 * chance.gauss(1, noise) * (1.08 if m == 1 and night >= slowed_from else 1)
            calls += [matmul(m, us=round(us * chance.gauss(1, 0.01), 3)) for _ in range(10)]
        waiting = collective(us=100.0 * (1 if night < slowed_from else 9))
        write_trace(folder / f"2026-01-{night + 1:02d}", [*calls, waiting])


@pytest.mark.parametrize(
    "noises", [[0.003] + [0.08] * 5, [0.008] * 30], ids=["among noisy ops", "among its like"]
)
def test_one_steady_op_up_after_five_noisy_nights_gives_one_alert(data, lake, noises):
    for seed in range(10):
        write_nights(data / f"workload_{seed}x", seed, 6, noises, slowed_from=5)
    assert rows(land(data, lake), ALERTS) == [
        (f"workload_{seed}x/2026-01-06", 1) for seed in range(10)
    ]


def test_a_lasting_regression_is_reported_where_it_started(data, lake):
    write_nights(data / "llm", 0, 14, [0.005] * 10, slowed_from=6)
    assert rows(land(data, lake), ALERTS) == [("2026-01-07", 1)]
    rooflake.reprice(lake, budget=1)
    assert rows(lake, "SELECT collection, over_budget FROM regressions") == [("2026-01-07", True)]


def nightly(folder, means, layers=(1.0,)):
    for night, mean in enumerate(means):
        calls = [matmul(us=round(mean * layer * (1 + night % 2 / 500), 3)) for layer in layers]
        write_trace(folder / f"2026-01-{night + 1:02d}", calls)


def test_a_certain_rise_needs_three_percent(data, lake):
    nightly(data / "small", [100] * 8 + [102.5])
    nightly(data / "large", [100] * 8 + [103.5])
    assert rows(land(data, lake), ALERTS) == [("large/2026-01-09", 256)]


def test_a_rise_must_leave_the_prediction_interval_of_at_least_three_nights(data, lake):
    # Three nights with 2% of noise put the 98% bound at 4.85 x 0.02 x sqrt(1 + 1/3) = 0.112.
    histories = {
        "inside": (0.02, -0.02, 0, 0.104),
        "outside": (0.02, -0.02, 0, 0.125),
        "short": (0, 0, 1),
    }
    for name, levels in histories.items():
        for day, level in enumerate(levels, 1):
            write_trace(data / name / f"2026-01-0{day}", [matmul(us=100 * math.exp(level))])
    assert rows(land(data, lake), ALERTS) == [("outside/2026-01-04", 256)]


def test_one_odd_night_does_not_move_the_baseline(data, lake):
    nightly(data / "llm", [100] * 4 + [30] + [100] * 5)
    query = "SELECT round(baseline_us) FROM op_history WHERE sequence = 10"
    assert rows(land(data, lake), query) == [(100,)]


def test_stacks_side_by_side_have_their_own_histories(data, lake):
    nightly(data / "llm/cann8.3", [100] * 7 + [108])
    nightly(data / "llm/cann8.5", [130] * 8)
    found = rows(land(data, lake), "SELECT version, round(baseline_us) FROM regressions")
    assert found == [("cann8.3", 100)]


def test_a_lost_improvement_is_a_regression_however_the_layers_differ(data, lake):
    nightly(data / "llm", [100] * 7 + [70] * 4 + [80], layers=(0.6, 0.9, 1.1, 1.4))
    assert rows(land(data, lake), ALERTS) == [("2026-01-12", 256)]


def test_versions_are_in_order_and_never_pooled(data, lake):
    versions = ["0.9", "0.18rc1", "0.18", "0.18.1", "1.0"]
    for number, version in enumerate(versions):
        write_op_table(data / "vllm" / version / "MatMulV3.csv", [matmul(us=number + 11.0)])
    found = rows(land(data, lake), "SELECT version, mean_us FROM op_history ORDER BY sequence")
    assert found == list(zip(versions, range(11, 16), strict=True))
    assert rows(lake, "FROM suspects") == []


def test_the_t_tail_is_close_to_scipys(data, lake):
    grid = (
        "SELECT t, df, t_tail(t, df) "
        "FROM unnest([0.0, 1, 3, 6, 12]) a(t), unnest([2, 4, 27, 500]) b(df)"
    )
    for t, df, tail in rows(land(data, lake), grid):
        assert tail == pytest.approx(stats.t.sf(float(t), df), rel=0.15 if t <= 6 else 0.3)
