import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.calibrate.neighbours import Neighbours
from rooflake.calibrate.space import Space


def grid(kept):
    """Some of a 5 x 5 x 5 grid of matmuls."""
    steps = np.indices((5, 5, 5)).reshape(3, -1).T[kept]
    logs = steps * np.log(2)
    return Space(
        series=np.zeros(len(steps), int),
        sizes=2.0**steps,
        holdout_group=steps[:, 1] * 5 + steps[:, 2],
        sweeps=True,
        extent=logs,
        log_roofline=logs.sum(axis=1),
        log_traffic=logs.max(axis=1),
        work=logs,
    )


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(seed=st.integers(0, 999), share=st.sampled_from([0.25, 0.7, 1]), unseen=st.booleans())
def test_no_op_sees_its_own_time_nor_with_an_unseen_shape_that_shapes(seed, share, unseen):
    random = np.random.default_rng(seed)
    space = grid(random.random(125) < share)
    everywhere = np.ones(len(space.series), bool)
    time = space.log_roofline + random.normal(size=len(everywhere))
    own = np.arange(len(time)) == random.integers(len(time))
    secret = space.holdout_group == space.holdout_group[own] if unseen else own

    def seen(times):
        first_guess = Neighbours(space).first_guess(times, everywhere, everywhere & unseen)
        # The guess is the first feature. Its weights are shared, and so depend on every time.
        return first_guess.features[own][0, 1:], first_guess.log_time[own]

    (before, guess), (after, moved) = seen(time), seen(time + 3 * secret)
    same = np.isclose(before, after, equal_nan=True)
    assert (same | np.isclose(before + guess, after + moved)).all()
