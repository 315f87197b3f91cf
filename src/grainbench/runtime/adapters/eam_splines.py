"""Interpolate an EAM file's tables as LAMMPS does.

Between two entries the curve is the cubic that has their values and their slopes, and a slope is a
finite difference of the entries around it. A smoother spline gives other second derivatives: on a
coarse table the bulk modulus then differs by a tenth.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np


class Splines:
    """Tables on one even grid that starts at zero. They are numbered in the order of their first indices."""

    @np.errstate(invalid="ignore", over="ignore")  # files mark a pole with INF, NAN or a huge number
    def __init__(self, tables: np.ndarray, step: float) -> None:
        values = tables.reshape(-1, tables.shape[-1])
        # Per step: from five entries, from three beside each end, and from two at it.
        slopes = np.asarray(np.gradient(values, axis=1))
        slopes[:, 2:-2] = (8 * (values[:, 3:-1] - values[:, 1:-3]) - (values[:, 4:] - values[:, :-4])) / 12
        rise, start, end = np.diff(values), slopes[:, :-1], slopes[:, 1:]
        by_power = (values[:, :-1], start, 3 * rise - 2 * start - end, start + end - 2 * rise)
        self.coefficients = np.reshape(by_power, (4, -1))
        self.step, self.n_intervals = step, rise.shape[1]

    def at(self, tables: np.ndarray, x: np.ndarray) -> Points:
        """Points on the tables. Below zero the first cubic continues; past the end, value and slope hold."""
        steps = np.minimum(x / self.step, self.n_intervals)
        intervals = steps.astype(int).clip(0, self.n_intervals - 1)
        coefficients = self.coefficients.take(tables * self.n_intervals + intervals, axis=1)
        return Points(coefficients, steps - intervals, self.step)


class Points:
    """Points on splines, each a fraction of the way along its own cubic."""

    def __init__(self, coefficients: np.ndarray, fractions: np.ndarray, step: float) -> None:
        self._coefficients, self._fractions, self._step = coefficients, fractions, step

    @cached_property
    def values(self) -> np.ndarray:
        (constant, linear, square, cube), t = self._coefficients, self._fractions
        return np.asarray(constant + t * (linear + t * (square + t * cube)))

    @cached_property
    def slopes(self) -> np.ndarray:
        (_, linear, square, cube), t = self._coefficients, self._fractions
        return np.asarray((linear + t * (2 * square + 3 * t * cube)) / self._step)
