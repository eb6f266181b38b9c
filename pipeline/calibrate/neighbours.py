"""What the measured ops around an op say about its time. An op never sees its own measurement."""

from dataclasses import dataclass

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
class Evidence:
    """All times are logarithms."""

    guess: Floats
    """A weighted mean of the interpolations, which the model then corrects."""
    features: Floats


class Neighbours:
    def __init__(self, space: Space) -> None:
        self.space = space
        self._logs = np.log(space.sizes)
        table = pl.DataFrame(space.sizes).with_columns(series=space.series)
        lines = (group_ids(table.drop(it)) for it in table.columns[:-1])
        # A line is the ops that differ along one axis only. Irregular data has none.
        self._lines = {
            axis: line
            for axis, line in enumerate(lines)
            if (np.bincount(line)[line] > 2).mean() > _LEAST_LINED_SHARE
        }

    def evidence(self, log_time: Floats, known: Mask, blind: Mask) -> Evidence:
        """Only the `known` times are read. A `blind` op sees no op of its own shape either."""
        time, roofline = np.where(known, log_time, np.nan), self.space.log_roofline
        gap = time - roofline
        around = {axis: self._along(axis, known) for axis in self._lines}
        between = {axis: self._between(axis, it, time) for axis, it in around.items()}
        misses = {axis: time - it for axis, it in between.items()}
        if self.space.sweeps and 0 in around:
            around[0] = np.where(blind[:, None], -1, around[0])
            between[0] = np.where(blind, np.nan, between[0])

        weighted = np.column_stack([self._logs[:, 0] * _FINEST_AXIS_WEIGHT, self._logs[:, 1:]])
        near, distance = self._nearest(weighted, known, blind)
        closeness = 1 / (distance + 0.01) ** 2
        guesses = [roofline + _mean(_take(gap, near), closeness), roofline]
        times = [roofline + _take(gap, near[:, 0])]
        others = [distance[:, 0], _spread(_take(gap, near))]
        if len(self._lines) < self._logs.shape[1]:
            # Off a regular grid, ops that do as much work say more than ops of similar sizes.
            work = np.column_stack([roofline, self.space.log_traffic])
            alike, apart = self._nearest(work, known, blind)
            guesses.append(roofline + _mean(_take(gap, alike), 1 / (apart + 0.05) ** 2))
            others += [apart[:, 0], _spread(_take(gap, alike))]
        if 0 in misses:
            # A miss on the op's own line would have been computed from the op's own time.
            elsewhere = np.where(self._lines[0][near] == self._lines[0][:, None], -1, near)
            others.append(_mean(_take(misses[0], elsewhere), closeness))
        for axis, line in around.items():
            far_left, left, right, far_right = line.T
            size, gaps = self.space.sizes[:, axis], _take(gap, line)
            # How the other axes' interpolations miss at this line's ops is how they miss here.
            for other in around.keys() - {axis}:
                miss = _take(misses[other], line)
                shift = _mean(miss, _LINE_WEIGHTS, prior=0.3)
                guesses.append(between[other] + shift)
                others += [miss[:, 1], miss[:, 2], shift, _spread(miss)]
            guesses += [between[axis], roofline + _mean(gaps[:, 1:3], np.ones(2))]
            times += [*(roofline + gaps.T), _take(time, left), _take(time, right)]
            times += [
                _log(_line(size, np.exp(time), *pair))
                for pair in ((far_left, left), (left, right), (right, far_right))
            ]
            others += [*(_take(self._logs[:, axis], line[:, 1:3]).T - self._logs[:, axis])]

        errors = np.array([_typical(it - time) for it in guesses])
        guess = _mean(np.column_stack(guesses), 1 / (errors + 1e-3) ** 4)
        features = [guess, *(it - guess for it in (*guesses, *times)), *others]
        matrix = np.column_stack([*features, self.space.work])
        return Evidence(guess, np.where(np.isfinite(matrix), matrix, np.nan))

    def _along(self, axis: int, known: Mask) -> Indexes:
        """The two known ops on each side along an axis, in order; -1 where there is none."""
        line = self._lines[axis]
        step = np.unique(self.space.sizes[:, axis], return_inverse=True)[1]
        place = line * (step.max() + 1) + step
        ordered = np.flatnonzero(known)[np.argsort(place[known], kind="stable")]
        before, after = (np.searchsorted(place[ordered], place, it) for it in ("left", "right"))
        at = np.column_stack([before - 2, before - 1, after, after + 1])
        found = ordered[at.clip(0, len(ordered) - 1)]
        return np.where((at >= 0) & (at < len(ordered)) & (line[found] == line[:, None]), found, -1)

    def _between(self, axis: int, line: Indexes, time: Floats) -> Floats:
        """The mean of two beliefs: time is linear in a size, or efficiency in its logarithm."""
        roofline, (left, right) = self.space.log_roofline, line[:, 1:3].T
        linear = _log(_line(self.space.sizes[:, axis], np.exp(time), left, right))
        return (linear + roofline + _line(self._logs[:, axis], time - roofline, left, right)) / 2

    def _nearest(self, points: Floats, known: Mask, blind: Mask) -> tuple[Indexes, Floats]:
        """The nearest known ops of the same series, and their distances; -1 and NaN for none."""
        points = self.space.apart_by_series(points)
        distance, at = KDTree(points[known]).query(
            points, _NEAREST + 1, distance_upper_bound=SERIES_GAP / 2
        )
        near, shapes = np.append(np.flatnonzero(known), -1)[at], self.space.shapes
        hidden = (near < 0) | (near == np.arange(len(near))[:, None])
        hidden |= blind[:, None] & (shapes[near] == shapes[:, None])
        order = np.argsort(hidden, axis=1, kind="stable")[:, :_NEAREST]
        return (
            np.take_along_axis(np.where(hidden, -1, near), order, 1),
            np.take_along_axis(np.where(hidden, np.nan, distance), order, 1),
        )


def _take(values: Floats, at: Indexes) -> Floats:
    return np.where(at >= 0, values[at], np.nan)


def _log(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _line(x: Floats, y: Floats, first: Indexes, second: Indexes) -> Floats:
    """The line through two other ops, at each op's own x."""
    x0, y0 = _take(x, first), _take(y, first)
    run = _take(x, second) - x0
    return y0 + (_take(y, second) - y0) * (x - x0) / np.where(run == 0, np.nan, run)


def _mean(values: Floats, weights: Floats, prior: float = 0) -> Floats:
    """Of each row's values that are not NaN. `prior` is the weight of a further value of 0."""
    weights = np.where(np.isnan(values), 0, weights)
    total = weights.sum(axis=1)
    mean: Floats = np.nansum(values * weights, axis=1) / np.where(total > 0, total + prior, np.nan)
    return mean


def _spread(values: Floats) -> Floats:
    spread: Floats = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
    return spread


def _typical(errors: Floats) -> float:
    seen = np.abs(errors[~np.isnan(errors)])
    return float(seen.mean()) if len(seen) else 1.0
