"""Interpolate an EAM file's tables as LAMMPS does.

Between two entries the curve is the cubic that has their values and their slopes, and a slope is a
finite difference of the entries around it. A smoother spline gives other second derivatives: on a
coarse table the bulk modulus then differs by a tenth.
"""

import numpy as np


@np.errstate(invalid="ignore", over="ignore")  # files mark a pole with INF, NAN or a huge number
def cubics_of(tables: np.ndarray) -> np.ndarray:
    """By table and interval, a cubic's coefficients in fractions of a step, with the constant first.

    The tables are numbered in the order of their first indices.
    """
    values = tables.reshape(-1, tables.shape[-1])
    # Per step: from five entries, from three beside each end, and from two at it.
    slopes = np.asarray(np.gradient(values, axis=1))
    slopes[:, 2:-2] = (8 * (values[:, 3:-1] - values[:, 1:-3]) - (values[:, 4:] - values[:, :-4])) / 12
    rise, start, end = np.diff(values), slopes[:, :-1], slopes[:, 1:]
    by_power = (values[:, :-1], start, 3 * rise - 2 * start - end, start + end - 2 * rise)
    return np.ascontiguousarray(np.stack(by_power, axis=-1))
