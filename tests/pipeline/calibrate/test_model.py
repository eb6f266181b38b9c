import numpy as np
import pytest

from rooflake.calibrate.model import learn
from rooflake.calibrate.space import Space


def one_series(sizes):
    count, logs = len(sizes), np.log(sizes)
    return Space(
        series=np.zeros(count, int),
        sizes=sizes,
        holdout_group=np.arange(count),
        sweeps=False,
        extent=logs,
        log_roofline=logs[:, 0],
        log_traffic=logs[:, 0],
        work=logs,
    )


def test_predictions_reach_twice_the_largest_measured_size():
    sizes = np.append(np.arange(801.0, 1001), [1900, 2200])
    found = learn(one_series(sizes[:, None]), np.where(sizes <= 1000, 2 * sizes, np.nan))
    assert found.predicted_us[-2] == pytest.approx(3800, rel=0.05)
    assert list(found.refusal[-2:]) == [None, "far outside the measured shapes"]


def test_four_in_five_noisy_times_fall_in_their_intervals():
    random, count = np.random.default_rng(0), 2000
    sizes = np.arange(1000.0, 1000 + count)[:, None]
    true_us, hidden = sizes[:, 0] * random.lognormal(0.5, 0.1, count), random.random(count) < 0.3
    found = learn(one_series(sizes), np.where(hidden, np.nan, true_us))
    inside = np.abs(np.log(true_us / found.predicted_us)) < np.log(found.interval_factor)
    assert inside[hidden].mean() == pytest.approx(0.8, abs=0.06)
