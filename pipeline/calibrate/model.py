"""Learn the gap between roofline and measurement, and how far the result can be trusted.

An op has an *unseen shape* if no training row has its shape, as with a matmul's new (n, k).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.ensemble import HistGradientBoostingRegressor

from rooflake.calibrate.neighbours import FirstGuess, Neighbours
from rooflake.calibrate.space import Floats, Indexes, Mask, Space

COVERAGE = 0.8
FOLDS = 5
FEWEST_OPS = 20
"""No prediction is made until this many ops are measured, and this many validated."""
FEWEST_IN_SERIES = 3
MOST_BEYOND = 2.0
"""How far past the measured range of a size a prediction may reach, as a factor."""
MOST_BETWEEN = 8.0
"""How far it may be from the nearest measured op in any size, as a factor."""

_SMALL_MODEL_OPS = 1000
_ENOUGH_VALIDATED = 1500
_MOST_EXAMPLES = 50_000
_MOST_PASSES = 3
_DROPPED_SHARE = 0.2
_SEEN_SHAPE_SHARE = 0.15


@dataclass(frozen=True)
class Predictions:
    """Predicted times. Each array has a row for each op, and NaN where it does not apply."""

    held_out_us: Floats
    """A measured op's time, as predicted with its whole shape hidden."""
    predicted_us: Floats
    interval_factor: Floats
    """The interval is the prediction divided and multiplied by this."""
    refusal: NDArray[np.object_]


def learn(space: Space, duration_us: Floats) -> Predictions:
    """Validate on the measured ops, and predict those whose time is NaN."""
    count, known = len(duration_us), ~np.isnan(duration_us)
    held_out, predicted, interval_factor = np.full((3, count), np.nan)
    refusal = np.full(count, "too few measurements of this kind of op", dtype=object)
    result = Predictions(held_out, predicted, interval_factor, refusal)  # Filled in below.
    if known.sum() < FEWEST_OPS:
        return result
    neighbours, time = Neighbours(space), np.log(duration_us)
    validation = _validate(neighbours, time, known)
    # With too few weight shapes to hold any out, only single ops can be.
    tested = validation.unseen if validation.unseen.sum() >= FEWEST_OPS else ~validation.unseen
    if tested.sum() < FEWEST_OPS:
        return result
    held_out[validation.ops[tested]] = np.exp(time[validation.ops] + validation.errors)[tested]
    if known.all():
        return result

    unseen = _has_unseen_shape(space, known)
    first_guess = neighbours.first_guess(time, known, unseen)
    supported, near = _in_range(space, known)
    refusal[supported & ~near] = "far outside the measured shapes"
    ops = ~known & supported & near
    if ops.any():
        interval_factor[ops] = np.exp(
            validation.log_half_width(first_guess.features[ops], unseen[ops])
        )
        predicted[ops] = np.exp(_predict(neighbours, time, known, first_guess, ops, _MOST_PASSES))
    predicted[np.isnan(interval_factor)] = np.nan
    refusal[~np.isnan(predicted)] = None
    return result


@dataclass(frozen=True)
class _Validation:
    """Predictions of measured ops that were hidden from the model."""

    ops: Indexes
    shapes: Indexes
    unseen: Mask
    errors: Floats
    features: Floats

    def log_half_width(self, features: Floats, unseen: Mask) -> Floats:
        """Return half of each interval's width, as a logarithm, by split conformal prediction."""
        # A second model learns where errors are large. Errors that it never saw set the scale.
        misses = np.abs(self.errors)
        half = np.unique(self.shapes, return_inverse=True)[1] % 2 == 0
        expected, scale = np.ones(len(misses)), np.zeros(len(features))
        target = np.log(misses + (np.median(misses) / 4 + 1e-9))
        for part in (half, ~half):
            training = part if part.any() else ~part
            trees = _Trees(self.features[training], target[training], rounds=60, leaves=8, leaf=40)
            if not part.all():
                expected[~part] = np.exp(trees.predict(self.features[~part]))
            scale += np.exp(trees.predict(features)) / 2
        for kind in (True, False):
            scores = np.sort((misses / expected)[self.unseen == kind])
            rank = int(np.ceil(COVERAGE * (len(scores) + 1))) - 1
            scale[unseen == kind] *= scores[rank] if len(scores) >= FEWEST_OPS else np.nan
        return scale


def _validate(neighbours: Neighbours, time: Floats, known: Mask) -> _Validation:
    """Hide a fifth of the shapes at a time, until enough errors have been measured."""
    space, random = neighbours.space, np.random.default_rng(0)
    fold_of = np.full(space.holdout_group.max() + 1, -1)
    measured = random.permutation(np.unique(space.holdout_group[known]))
    if len(measured) >= FOLDS:
        fold_of[measured] = np.arange(len(measured)) % FOLDS
    # Some single ops are hidden too, to learn the error where a weight shape is partly measured.
    single, is_small = np.full(len(time), -1), known.sum() < _SMALL_MODEL_OPS
    if space.sweeps:
        single = random.permutation(len(time)) % (FOLDS if is_small else 5 * FOLDS)
    # Further passes change a large model little, and would triple the cost of validating it.
    passes = _MOST_PASSES if is_small else 1
    parts = []
    for fold in range(FOLDS):
        training = known & (fold_of[space.holdout_group] != fold) & (single != fold)
        unseen = _has_unseen_shape(space, training)
        ops = known & ~training & np.logical_and(*_in_range(space, training))
        if ops.any():
            # The trees see none of the fold. Each op has all other shapes as neighbours, as an
            # unmeasured op will.
            first_guess = neighbours.first_guess(time, known, unseen)
            errors = _predict(neighbours, time, training, first_guess, ops, passes) - time[ops]
            features = first_guess.features[ops]
            parts.append(
                (np.flatnonzero(ops), space.holdout_group[ops], unseen[ops], errors, features)
            )
        if sum(len(part[0]) for part in parts) >= _ENOUGH_VALIDATED:
            break
    none = (np.empty(0, int), np.empty(0, int), np.empty(0, bool), np.empty(0), np.empty((0, 0)))
    return _Validation(*map(np.concatenate, zip(*parts or [none], strict=True)))


def _predict(
    neighbours: Neighbours,
    time: Floats,
    known: Mask,
    first_guess: FirstGuess,
    ops: Mask,
    passes: int,
) -> Floats:
    """Train on the error of each known op's first guess, then correct the guess for `ops`.

    Each pass after the first hides some neighbours, so that the trees also see sparser data.
    """
    space, random = neighbours.space, np.random.default_rng(1)
    shape_count = space.holdout_group.max() + 1
    few_shapes = len(np.unique(space.holdout_group[known])) < FOLDS
    features, targets, room = [], [], _MOST_EXAMPLES
    for number in range(passes):
        drop_draw, seen_draw = random.random((2, shape_count))[:, space.holdout_group]
        shown = known & ((drop_draw > _DROPPED_SHARE) | (number == 0) | few_shapes)
        unseen = ((seen_draw > _SEEN_SHAPE_SHARE) & (not few_shapes)) | (not space.sweeps)
        if room and shown.any():
            example = neighbours.first_guess(time, shown, unseen)
            chosen = random.permutation(np.flatnonzero(known))[:room]
            features.append(example.features[chosen])
            targets.append((time - example.log_time)[chosen])
            room -= len(chosen)
    size = int(known.sum())
    trees = _Trees(
        np.concatenate(features),
        np.concatenate(targets),
        rounds=int(np.clip(2 * size**0.5, 30, 260)),
        leaves=int(np.clip(size**0.5 / 2, 6, 72)),
        leaf=min(20, 5 * len(features)),
    )
    return first_guess.log_time[ops] + trees.predict(first_guess.features[ops])


class _Trees:
    """Gradient boosting of the median, which the outliers in timings do not move."""

    def __init__(self, features: Floats, target: Floats, rounds: int, leaves: int, leaf: int):
        self._varied = np.fmax.reduce(features) > np.fmin.reduce(features)
        self._varied[0] = True
        self._trees = HistGradientBoostingRegressor(
            loss="absolute_error",
            learning_rate=0.1,
            max_iter=rounds,
            max_leaf_nodes=leaves,
            min_samples_leaf=leaf,
            max_features=0.3,
            max_bins=127,
            early_stopping=False,
            random_state=0,
        ).fit(features[:, self._varied], target)

    def predict(self, features: Floats) -> Floats:
        return np.asarray(self._trees.predict(features[:, self._varied]))


def _has_unseen_shape(space: Space, known: Mask) -> Mask:
    curves = space.series * (space.holdout_group.max() + 1) + space.holdout_group
    return ~np.isin(curves, curves[known]) | (not space.sweeps)


def _in_range(space: Space, known: Mask) -> tuple[Mask, Mask]:
    """Return whether each op's series has enough known ops, and whether the op is near them."""
    series, logs = space.series, space.extent
    supported = np.bincount(series, known)[series] >= FEWEST_IN_SERIES
    low, high = np.full((2, series.max() + 1, logs.shape[1]), np.nan)
    np.fmin.at(low, series[known], logs[known])
    np.fmax.at(high, series[known], logs[known])
    beyond = np.maximum(low[series] - logs, logs - high[series]).max(axis=1)
    points = space.apart_by_series(logs)
    between = KDTree(points[known]).query(points, p=np.inf)[0]
    slack = 1.01
    near = (beyond < np.log(MOST_BEYOND * slack)) & (between < np.log(MOST_BETWEEN * slack))
    return supported, near
