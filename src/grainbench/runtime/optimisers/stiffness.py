"""Solve for the displacements of atoms joined by springs, at a cost about linear in the atoms."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cholesky_banded
from scipy.linalg.lapack import dpbtrs
from scipy.sparse import bsr_matrix, csr_matrix, diags
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import cg

from grainbench.runtime.bonds import sums_by_atom

Solver = Callable[[np.ndarray], np.ndarray]  # from forces to displacements, both (atoms, 3)

# A Cholesky factor costs the square of the band's width, in atoms. Beyond this, iterating is cheaper.
WIDEST_BAND = 100
_TOLERANCE = 1e-3  # the springs are themselves only a guess
_AXES = np.arange(3)


def solver(
    n_atoms: int, first: np.ndarray, second: np.ndarray, springs: np.ndarray, tethers: np.ndarray
) -> Solver:
    """`springs` holds a symmetric 3 × 3 matrix per pair, and `tethers` one that ties each atom in place."""
    apart = first != second
    first, second, springs = first[apart], second[apart], springs[apart]
    ends, other_ends = np.concatenate([first, second]), np.concatenate([second, first])
    own = sums_by_atom(n_atoms, first, springs) + sums_by_atom(n_atoms, second, springs) + tethers

    by_row = np.argsort(ends, kind="stable")
    rows = other_ends[by_row], np.searchsorted(ends[by_row], np.arange(n_atoms + 1))
    graph = csr_matrix((np.ones(len(ends)), *rows), shape=(n_atoms, n_atoms))
    order = reverse_cuthill_mckee(graph, symmetric_mode=True)
    rank = np.argsort(order)
    if np.abs(rank[first] - rank[second]).max(initial=0) > WIDEST_BAND:
        shape = (3 * n_atoms, 3 * n_atoms)
        between = bsr_matrix((-springs[by_row % len(springs)], *rows), shape=shape)
        return _iterative(own, between)

    factor = cholesky_banded(
        _lower_band(own[order], rank[first], rank[second], springs),
        overwrite_ab=True,
        lower=True,
        check_finite=False,
    )

    def solve(forces: np.ndarray) -> np.ndarray:
        moves, _ = dpbtrs(factor, forces.take(order, axis=0).ravel(), lower=True)
        return np.asarray(moves.reshape(-1, 3).take(rank, axis=0))

    return solve


def _lower_band(own: np.ndarray, first: np.ndarray, second: np.ndarray, springs: np.ndarray) -> np.ndarray:
    """LAPACK's layout, in which entry (row, column) of the matrix lies at (row − column, column)."""
    column, below = np.minimum(first, second), np.abs(first - second)
    width = 3 * (below.max(initial=0) + 1)
    within_block = _AXES * width + _AXES[:, None] - _AXES
    places = 3 * (column * width + below)[:, None, None] + within_block
    band = np.zeros((len(own), 3, width))
    band -= np.bincount(places.ravel(), springs.ravel(), band.size).reshape(band.shape)
    for axis in _AXES:
        band[:, axis, : 3 - axis] = own[:, axis:, axis]
    return band.reshape(-1, width).T


def _iterative(own: np.ndarray, between: bsr_matrix) -> Solver:
    atoms = np.arange(len(own) + 1)
    between.sum_duplicates()
    matrix = (between + bsr_matrix((own, atoms[:-1], atoms), shape=between.shape)).tocsr()
    # One weight for an atom's three axes, so that an unfinished solve still has the cell's symmetry.
    weights = diags(np.repeat(1 / np.trace(own, axis1=1, axis2=2), 3))

    def solve(forces: np.ndarray) -> np.ndarray:
        moves, _ = cg(matrix, forces.ravel(), M=weights, atol=_TOLERANCE * np.linalg.norm(forces))
        return np.asarray(moves.reshape(-1, 3))

    return solve
