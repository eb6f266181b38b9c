"""Estimate each op's time from the measured ops around it, never from its own measurement."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from rooflake.calibrate.space import SERIES_GAP, Floats, Indexes, Mask, Space, group_ids

_NEAREST = 6
_FINEST_AXIS_WEIGHT = 4
"""Makes the nearest ops those on other curves, since its own curve is interpolated anyway."""
_LINE_WEIGHTS = np.array([0.4, 1, 1, 0.4])
_LEAST_LINED_SHARE = 0.2


@dataclass(frozen=True)
class FirstGuess:
    """A first guess at each op's time, and the features to correct it with, as logarithms."""

    log_time: Floats
    features: Floats


class Neighbours:
    def __init__(self, space: Space) -> None:
        self.space = space
        self._logs = np.log(space.sizes)
        table = pl.DataFrame(space.sizes).with_columns(series=space.series)
        lines = (group_ids(table.drop(name)) for name in table.columns[:-1])
        # A line is the ops that differ along one axis only. Irregular data has none.
        self._lines = {
            axis: line
            for axis, line in enumerate(lines)
            if (np.bincount(line)[line] > 2).mean() > _LEAST_LINED_SHARE
        }

    def first_guess(self, log_time: Floats, known: Mask, unseen: Mask) -> FirstGuess:
        """Interpolate from the `known` times. An `unseen` op uses no op of its own shape."""
        time, roofline = np.where(known, log_time, np.nan), self.space.log_roofline
        gap = time - roofline
        adjacent = {axis: self._adjacent(axis, known) for axis in self._lines}
        interpolated = {axis: self._interpolate(axis, adjacent[axis], time) for axis in adjacent}
        residuals = {axis: time - estimate for axis, estimate in interpolated.items()}
        if self.space.sweeps and 0 in adjacent:
            adjacent[0] = np.where(unseen[:, None], -1, adjacent[0])
            interpolated[0] = np.where(unseen, np.nan, interpolated[0])

        weighted = np.column_stack([self._logs[:, 0] * _FINEST_AXIS_WEIGHT, self._logs[:, 1:]])
        near, distance = self._nearest(weighted, known, unseen)
        closeness = 1 / (distance + 0.01) ** 2
        guesses = [roofline + _mean(_take(gap, near), closeness), roofline]
        times = [roofline + _take(gap, near[:, 0])]
        others = [distance[:, 0], _spread(_take(gap, near))]
        if len(self._lines) < self._logs.shape[1]:
            # Off a regular grid, ops that do as much work say more than ops of similar sizes.
            work = np.column_stack([roofline, self.space.log_traffic])
            alike, apart = self._nearest(work, known, unseen)
            guesses.append(roofline + _mean(_take(gap, alike), 1 / (apart + 0.05) ** 2))
            others += [apart[:, 0], _spread(_take(gap, alike))]
        if 0 in residuals:
            # A residual on the op's own line would have been computed from the op's own time.
            elsewhere = np.where(self._lines[0][near] == self._lines[0][:, None], -1, near)
            others.append(_mean(_take(residuals[0], elsewhere), closeness))
        for axis, line in adjacent.items():
            size, gaps = self.space.sizes[:, axis], _take(gap, line)
            # Interpolating along another axis is off here by about as much as at this line's ops.
            for other in adjacent.keys() - {axis}:
                residual = _take(residuals[other], line)
                shift = _mean(residual, _LINE_WEIGHTS, prior=0.3)
                guesses.append(interpolated[other] + shift)
                others += [residual[:, 1], residual[:, 2], shift, _spread(residual)]
            guesses += [interpolated[axis], roofline + _mean(gaps[:, 1:3], np.ones(2))]
            times += [*(roofline + gaps.T), *_take(time, line[:, 1:3]).T]
            times += [_log(_on_line(size, np.exp(time), *pair)) for pair in pairwise(line.T)]
            others += [*(_take(self._logs[:, axis], line[:, 1:3]).T - self._logs[:, axis])]

        errors = np.array([_mean_error(estimate - time) for estimate in guesses])
        guess = _mean(np.column_stack(guesses), 1 / (errors + 1e-3) ** 4)
        features = [guess, *(estimate - guess for estimate in (*guesses, *times)), *others]
        matrix = np.column_stack([*features, self.space.work])
        return FirstGuess(guess, np.where(np.isfinite(matrix), matrix, np.nan))

    def _adjacent(self, axis: int, known: Mask) -> Indexes:
        """Return the two known ops on each side along an axis, in order; -1 for none."""
        line = self._lines[axis]
        step = np.unique(self.space.sizes[:, axis], return_inverse=True)[1]
        place = line * (step.max() + 1) + step
        ordered = np.flatnonzero(known)[np.argsort(place[known], kind="stable")]
        before, after = (np.searchsorted(place[ordered], place, end) for end in ("left", "right"))
        index = np.column_stack([before - 2, before - 1, after, after + 1])
        found = ordered[index.clip(0, len(ordered) - 1)]
        return np.where(
            (index >= 0) & (index < len(ordered)) & (line[found] == line[:, None]), found, -1
        )

    def _interpolate(self, axis: int, line: Indexes, time: Floats) -> Floats:
        """Average two interpolations: of time over size, and of log efficiency over log size."""
        roofline, (left, right) = self.space.log_roofline, line[:, 1:3].T
        linear = _log(_on_line(self.space.sizes[:, axis], np.exp(time), left, right))
        return (linear + roofline + _on_line(self._logs[:, axis], time - roofline, left, right)) / 2

    def _nearest(self, points: Floats, known: Mask, unseen: Mask) -> tuple[Indexes, Floats]:
        """Return the nearest known ops of the series and their distances; -1 and NaN for none."""
        points = self.space.apart_by_series(points)
        distance, index = KDTree(points[known]).query(
            points, _NEAREST + 1, distance_upper_bound=SERIES_GAP / 2
        )
        near, shapes = np.append(np.flatnonzero(known), -1)[index], self.space.holdout_group
        hidden = (near < 0) | (near == np.arange(len(near))[:, None])
        hidden |= unseen[:, None] & (shapes[near] == shapes[:, None])
        order = np.argsort(hidden, axis=1, kind="stable")[:, :_NEAREST]
        return (
            np.take_along_axis(np.where(hidden, -1, near), order, 1),
            np.take_along_axis(np.where(hidden, np.nan, distance), order, 1),
        )


def _take(values: Floats, index: Indexes) -> Floats:
    return np.where(index >= 0, values[index], np.nan)


def _log(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _on_line(x: Floats, y: Floats, first: Indexes, second: Indexes) -> Floats:
    """Evaluate the straight line through two other ops at each op's own x."""
    x0, y0 = _take(x, first), _take(y, first)
    run = _take(x, second) - x0
    return y0 + (_take(y, second) - y0) * (x - x0) / np.where(run == 0, np.nan, run)


def _mean(values: Floats, weights: Floats, prior: float = 0) -> Floats:
    """Return each row's weighted mean, skipping NaN. `prior` is the weight of an extra 0."""
    weights = np.where(np.isnan(values), 0, weights)
    total = weights.sum(axis=1)
    mean: Floats = np.nansum(values * weights, axis=1) / np.where(total > 0, total + prior, np.nan)
    return mean


def _spread(values: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1))


def _mean_error(errors: Floats) -> float:
    seen = np.abs(errors[~np.isnan(errors)])
    return float(seen.mean()) if len(seen) else 1.0
