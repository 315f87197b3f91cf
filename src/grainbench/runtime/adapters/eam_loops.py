"""The EAM's loops over pairs, compiled by Numba. The first run compiles them, and later ones load that."""

import numpy as np
from numba import njit

# A pair is one integer: the second atom, and then its image along each cell vector, counted from `_MIDDLE`.
_BITS, _MASK, _MIDDLE = 12, (1 << 12) - 1, 1 << 11
_NO_IMAGE = _MIDDLE << 2 * _BITS | _MIDDLE << _BITS | _MIDDLE
MOST_IMAGES = _MIDDLE // 4


@njit(cache=True, error_model="numpy")
def list_pairs(
    fractions: np.ndarray, cell: np.ndarray, heights: np.ndarray, reach: float, pairs: np.ndarray
) -> np.ndarray:
    """Write each pair within `reach` once into `pairs`, as far as it has room. Returns each atom's start.

    An atom's pairs are sorted, so that a sum over them does not depend on when they were listed.
    """
    n = len(fractions)
    sides, spans = np.empty(3, np.int64), np.empty(3, np.int64)
    for k in range(3):
        sides[k] = min(max(int(heights[k] / reach), 1), 100)
        spans[k] = int(reach * sides[k] / heights[k]) + 1
    inside, places, codes = np.zeros((n, 3)), np.empty((n, 3), np.int64), np.empty(n, np.int64)
    heads, links = np.full(sides[0] * sides[1] * sides[2], -1), np.empty(n, np.int64)
    for i in range(n):
        codes[i] = 0
        for k in range(3):
            turns = np.floor(fractions[i, k])
            places[i, k] = min(int((fractions[i, k] - turns) * sides[k]), sides[k] - 1)
            codes[i] = (codes[i] << _BITS) + int(turns)
            for axis in range(3):
                inside[i, axis] += (fractions[i, k] - turns) * cell[k, axis]
        box = (places[i, 0] * sides[1] + places[i, 1]) * sides[2] + places[i, 2]
        links[i], heads[box] = heads[box], i

    starts, count = np.zeros(n + 1, np.int64), 0
    for i in range(n):
        for a in range(places[i, 0] - spans[0], places[i, 0] + spans[0] + 1):
            u, along_a = divmod(a, sides[0])
            for b in range(places[i, 1] - spans[1], places[i, 1] + spans[1] + 1):
                v, along_b = divmod(b, sides[1])
                row = (along_a * sides[1] + along_b) * sides[2]
                w, along_c = divmod(places[i, 2] - spans[2] - 1, sides[2])
                for _ in range(2 * spans[2] + 1):
                    w, along_c = (w + 1, 0) if along_c + 1 == sides[2] else (w, along_c + 1)
                    j = heads[row + along_c]
                    if j < i:
                        continue
                    x = u * cell[0, 0] + v * cell[1, 0] + w * cell[2, 0] - inside[i, 0]
                    y = u * cell[0, 1] + v * cell[1, 1] + w * cell[2, 1] - inside[i, 1]
                    z = u * cell[0, 2] + v * cell[1, 2] + w * cell[2, 2] - inside[i, 2]
                    image = (u << 2 * _BITS) + (v << _BITS) + w
                    while j > i or (j == i and image > 0):
                        if (x + inside[j, 0]) ** 2 + (y + inside[j, 1]) ** 2 + (
                            z + inside[j, 2]
                        ) ** 2 < reach**2:
                            if count < len(pairs):
                                _insert(
                                    pairs,
                                    starts[i],
                                    count,
                                    (j << 3 * _BITS) + _NO_IMAGE + image + codes[i] - codes[j],
                                )
                            count += 1
                        j = links[j]
        starts[i + 1] = count
    return starts


@njit(cache=True, inline="always")
def _insert(values: np.ndarray, start: int, end: int, value: int) -> None:
    """Keep them in descending order, which is how a box lists its atoms."""
    while end > start and values[end - 1] < value:
        values[end] = values[end - 1]
        end -= 1
    values[end] = value


@njit(cache=True, inline="always")
def _cubic(cubics: np.ndarray, table: int, steps: float) -> tuple[float, float]:
    """A table's value, and its slope per step. Below zero the first cubic goes on; past the end both hold."""
    last = cubics.shape[1]
    steps = last if steps > last else steps
    interval = min(int(steps), last - 1) if steps > 0 else 0
    t, square, cube = steps - interval, cubics[table, interval, 2], cubics[table, interval, 3]
    linear = cubics[table, interval, 1]
    return cubics[table, interval, 0] + t * (linear + t * (square + t * cube)), linear + t * (
        2 * square + 3 * t * cube
    )


@njit(cache=True, error_model="numpy")
def evaluate(
    positions: np.ndarray,
    cell: np.ndarray,
    kinds: np.ndarray,
    starts: np.ndarray,
    pairs: np.ndarray,
    tables: tuple[np.ndarray, np.ndarray, np.ndarray],
    limits: tuple[float, float, float, float],
    bonds: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The energy, the forces and the virial. `bonds` is room for seven numbers a pair."""
    embedding, density, pair = tables
    cutoff, distance_step, density_step, highest = limits
    n, n_kinds, per_step = len(positions), len(embedding), 1 / distance_step
    densities, ends, energy, count = np.zeros(n), np.empty(n, np.int64), 0.0, 0
    for i in range(n):
        for code in pairs[starts[i] : starts[i + 1]]:
            j = code >> 3 * _BITS
            u, v = (code >> 2 * _BITS & _MASK) - _MIDDLE, (code >> _BITS & _MASK) - _MIDDLE
            w = (code & _MASK) - _MIDDLE
            x = positions[j, 0] - positions[i, 0] + u * cell[0, 0] + v * cell[1, 0] + w * cell[2, 0]
            y = positions[j, 1] - positions[i, 1] + u * cell[0, 1] + v * cell[1, 1] + w * cell[2, 1]
            z = positions[j, 2] - positions[i, 2] + u * cell[0, 2] + v * cell[1, 2] + w * cell[2, 2]
            squared = x * x + y * y + z * z
            if squared > cutoff * cutoff:
                continue
            r = np.sqrt(squared)
            # A density's first index is the atom that gives it.
            onward, steps, per_r = kinds[i] * n_kinds + kinds[j], r * per_step, 1 / r
            at_j, slope_j = _cubic(density, onward, steps)
            at_i, slope_i = (
                (at_j, slope_j)
                if kinds[i] == kinds[j]
                else _cubic(density, kinds[j] * n_kinds + kinds[i], steps)
            )
            times_r, slope = _cubic(pair, onward, steps)
            densities[i] += at_i
            densities[j] += at_j
            energy += times_r * per_r
            bonds[count, 0], bonds[count, 1], bonds[count, 2], bonds[count, 3] = j, x, y, z
            bonds[count, 4], bonds[count, 5] = slope_i * per_step * per_r, slope_j * per_step * per_r
            bonds[count, 6] = (slope * per_step - times_r * per_r) * per_r * per_r
            count += 1
        ends[i] = count

    slopes = np.empty(n)
    for i in range(n):
        value, slope = _cubic(embedding, kinds[i], densities[i] / density_step)
        slopes[i] = slope / density_step
        # Above the table, the embedding energy is extrapolated linearly.
        energy += value + slopes[i] * (0 if densities[i] <= highest else densities[i] - highest)

    forces, xx, yy, zz, yz, xz, xy, bond = np.zeros((n, 3)), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0
    for i in range(n):
        while bond < ends[i]:
            j, x, y, z = int(bonds[bond, 0]), bonds[bond, 1], bonds[bond, 2], bonds[bond, 3]
            pull = slopes[i] * bonds[bond, 4] + slopes[j] * bonds[bond, 5] + bonds[bond, 6]
            for axis in range(3):
                forces[i, axis] += pull * bonds[bond, 1 + axis]
                forces[j, axis] -= pull * bonds[bond, 1 + axis]
            xx, yy, zz = xx + pull * x * x, yy + pull * y * y, zz + pull * z * z
            yz, xz, xy = yz + pull * y * z, xz + pull * x * z, xy + pull * x * y
            bond += 1
    return energy, forces, np.array([xx, yy, zz, yz, xz, xy])
