"""Learn the gap between roofline and measurement, and how far the result can be trusted.

The trees are *taught* on some of the measured ops. An op is *blind* if no op of its own shape may
be its neighbour, as for a new (n, k); otherwise it is *sighted*. A *view* is one pass over the
taught ops with some neighbours hidden.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.ensemble import HistGradientBoostingRegressor

from rooflake.calibrate.neighbours import Evidence, Neighbours
from rooflake.calibrate.space import Floats, Indexes, Mask, Space

COVERAGE = 0.8
FOLDS = 5
FEWEST_OPS = 20
"""Measured, and then validated, before any prediction is made."""
FEWEST_IN_SERIES = 3
MOST_BEYOND = 2.0
"""How far past the measured range of a size a prediction may reach, as a factor."""
MOST_BETWEEN = 8.0
"""How far it may be from the nearest measured op in any size, as a factor."""

_SMALL = 1000
_ENOUGH_VALIDATED = 1500
_MOST_EXAMPLES = 50_000
_MOST_VIEWS = 3
_THINNING = 0.2
_SIGHTED_SHARE = 0.15


@dataclass(frozen=True)
class Learnt:
    """Each array has a row for each op, and NaN where it does not apply."""

    held_out_us: Floats
    """A measured op's time, as predicted with its whole shape hidden."""
    predicted_us: Floats
    width: Floats
    """The interval is the prediction divided and multiplied by this."""
    refusal: NDArray[np.object_]


def learn(space: Space, duration_us: Floats) -> Learnt:
    """Validate on the measured ops, and predict those whose time is NaN."""
    count, known = len(duration_us), ~np.isnan(duration_us)
    held_out, predicted, width = np.full((3, count), np.nan)
    refusal = np.full(count, "too few measurements of this kind of op", dtype=object)
    if known.sum() < FEWEST_OPS:
        return Learnt(held_out, predicted, width, refusal)
    neighbours, time = Neighbours(space), np.log(duration_us)
    trials = _validate(neighbours, time, known)
    # With too few weight shapes to hold any out, only single ops can be.
    whole = next((it for it in (trials.blind, ~trials.blind) if it.sum() >= FEWEST_OPS), None)
    if whole is not None:
        held_out[trials.ops[whole]] = np.exp(time[trials.ops] + trials.errors)[whole]
    if whole is None or known.all():
        return Learnt(held_out, predicted, width, refusal)

    blind = _is_new_shape(space, known)
    evidence = neighbours.evidence(time, known, blind)
    supported, near = _reach(space, known)
    refusal[supported & ~near] = "far outside the measured shapes"
    ops = ~known & supported & near
    if ops.any():
        width[ops] = np.exp(trials.half_width(evidence.features[ops], blind[ops]))
        predicted[ops] = np.exp(_predict(neighbours, time, known, evidence, ops, _MOST_VIEWS))
    predicted[np.isnan(width)] = np.nan
    refusal[~np.isnan(predicted)] = None
    return Learnt(held_out, predicted, width, refusal)


@dataclass(frozen=True)
class _Trials:
    """Predictions of measured ops that were hidden from the model."""

    ops: Indexes
    shapes: Indexes
    blind: Mask
    errors: Floats
    features: Floats

    def half_width(self, features: Floats, blind: Mask) -> Floats:
        """A second model says where errors are large; trials that it never saw set the scale."""
        misses = np.abs(self.errors)
        half = np.unique(self.shapes, return_inverse=True)[1] % 2 == 0
        expected, scale = np.ones(len(misses)), np.zeros(len(features))
        floor = np.median(misses) / 4 + 1e-9
        for part in (half, ~half):
            taught = part if part.any() else ~part
            trees = _Trees(
                self.features[taught], np.log(misses[taught] + floor), rounds=60, leaves=8, leaf=40
            )
            if not part.all():
                expected[~part] = np.exp(trees.predict(self.features[~part]))
            scale += np.exp(trees.predict(features)) / 2
        for kind in (True, False):
            scores = np.sort((misses / expected)[self.blind == kind])
            rank = int(np.ceil(COVERAGE * (len(scores) + 1))) - 1
            scale[blind == kind] *= scores[rank] if len(scores) >= FEWEST_OPS else np.nan
        return scale


def _validate(neighbours: Neighbours, time: Floats, known: Mask) -> _Trials:
    """Hide a fifth of the shapes at a time, until there are enough errors to judge by."""
    space, random = neighbours.space, np.random.default_rng(0)
    fold_of = np.full(space.shapes.max() + 1, -1)
    measured = random.permutation(np.unique(space.shapes[known]))
    if len(measured) >= FOLDS:
        fold_of[measured] = np.arange(len(measured)) % FOLDS
    # Some single ops are hidden too, to learn the error where a weight shape is partly measured.
    single = np.full(len(time), -1)
    if space.sweeps:
        single = random.permutation(len(time)) % (FOLDS if known.sum() < _SMALL else 5 * FOLDS)
    # Further views change a large model little, and would triple the cost of validating it.
    views = _MOST_VIEWS if known.sum() < _SMALL else 1
    parts = []
    for fold in range(FOLDS):
        taught = known & (fold_of[space.shapes] != fold) & (single != fold)
        blind = _is_new_shape(space, taught)
        ops = known & ~taught & np.logical_and(*_reach(space, taught))
        if ops.any():
            # The trees see none of the fold. Each op has all other shapes as neighbours, as an
            # unmeasured op will.
            evidence = neighbours.evidence(time, known, blind)
            errors = _predict(neighbours, time, taught, evidence, ops, views) - time[ops]
            parts.append(
                (np.flatnonzero(ops), space.shapes[ops], blind[ops], errors, evidence.features[ops])
            )
        if sum(len(it[0]) for it in parts) >= _ENOUGH_VALIDATED:
            break
    none = (np.empty(0, int), np.empty(0, int), np.empty(0, bool), np.empty(0), np.empty((0, 0)))
    return _Trials(*map(np.concatenate, zip(*parts or [none], strict=True)))


def _predict(
    neighbours: Neighbours, time: Floats, known: Mask, evidence: Evidence, ops: Mask, views: int
) -> Floats:
    """Train on each known op as its neighbours see it, then correct the guess for `ops`.

    Each further view hides more neighbours, which teaches the trees about sparser surroundings.
    """
    space, random = neighbours.space, np.random.default_rng(1)
    shape_count = space.shapes.max() + 1
    few_shapes = len(np.unique(space.shapes[known])) < FOLDS
    features, targets, room = [], [], _MOST_EXAMPLES
    for view in range(views):
        dropped, sighted = random.random((2, shape_count))[:, space.shapes]
        shown = known & ((dropped > _THINNING) | (view == 0) | few_shapes)
        blind = ((sighted > _SIGHTED_SHARE) & (not few_shapes)) | (not space.sweeps)
        if room and shown.any():
            seen = neighbours.evidence(time, shown, blind)
            chosen = random.permutation(np.flatnonzero(known))[:room]
            features.append(seen.features[chosen])
            targets.append((time - seen.guess)[chosen])
            room -= len(chosen)
    size = int(known.sum())
    trees = _Trees(
        np.concatenate(features),
        np.concatenate(targets),
        rounds=int(np.clip(2 * size**0.5, 30, 260)),
        leaves=int(np.clip(size**0.5 / 2, 6, 72)),
        leaf=min(20, 5 * len(features)),
    )
    return evidence.guess[ops] + trees.predict(evidence.features[ops])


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


def _is_new_shape(space: Space, known: Mask) -> Mask:
    curves = space.series * (space.shapes.max() + 1) + space.shapes
    return ~np.isin(curves, curves[known]) | (not space.sweeps)


def _reach(space: Space, known: Mask) -> tuple[Mask, Mask]:
    """Whether an op's series has enough known ops, and whether the op is near them."""
    series, logs = space.series, space.extent
    supported = np.bincount(series, known)[series] >= FEWEST_IN_SERIES
    low, high = np.full((2, series.max() + 1, logs.shape[1]), np.nan)
    np.fmin.at(low, series[known], logs[known])
    np.fmax.at(high, series[known], logs[known])
    beyond = np.maximum(low[series] - logs, logs - high[series]).max(axis=1)
    points = space.apart_by_series(logs)
    between = KDTree(points[known]).query(points, p=np.inf)[0]
    slack = 1.01
    return supported, (beyond < np.log(MOST_BEYOND * slack)) & (
        between < np.log(MOST_BETWEEN * slack)
    )
