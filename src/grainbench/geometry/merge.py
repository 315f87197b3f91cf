"""Merge atoms that two grains bring too close together."""

from collections import defaultdict

import numpy as np
from ase import Atoms

# Values of the per-atom array `grain`.
MERGED, LOWER, UPPER = 0, 1, 2
# A pair at exactly the merge distance stays, whichever way rounding falls.
_ROUNDING = 1e-7

Cluster = dict[int, np.ndarray]  # atom -> its position, unwrapped to lie beside the others


class NoMergeError(ValueError):
    """The close atoms cannot be merged in a unique way."""


class EndlessChainError(NoMergeError):
    """Close atoms link up with their own periodic image, so they have no centroid."""


def merge_close_atoms(atoms: Atoms, distance: float, break_chains: bool = False) -> Atoms:
    """Replace each cluster of atoms linked within `distance` by its centroid, until none is left.

    With `break_chains`, an endless chain loses its closest pair first; otherwise it is an error.
    """
    from matscipy.neighbours import neighbour_list  # loads SciPy

    while True:
        first, second, vectors = neighbour_list("ijD", atoms, distance - _ROUNDING)
        if not len(first):
            return atoms
        try:
            clusters = _clusters(atoms, first, second, vectors)
        except EndlessChainError:
            lengths = np.where(first != second, np.linalg.norm(vectors, axis=1).round(6), np.inf)
            if not break_chains or np.isinf(lengths).all():
                raise
            pair = [np.argmin(lengths)]
            clusters = _clusters(atoms, first[pair], second[pair], vectors[pair])
        atoms = _collapsed(atoms, clusters)


def _clusters(atoms: Atoms, first: np.ndarray, second: np.ndarray, vectors: np.ndarray) -> list[Cluster]:
    links = defaultdict(list)
    for atom, neighbour, vector in zip(first.tolist(), second.tolist(), vectors, strict=True):
        links[atom].append((neighbour, vector))
    clusters: list[Cluster] = []
    while links:
        seed = next(iter(links))
        cluster, frontier = {seed: atoms.positions[seed]}, [seed]
        while frontier:
            atom = frontier.pop()
            for neighbour, vector in links.pop(atom, ()):
                position = cluster[atom] + vector
                if neighbour not in cluster:
                    cluster[neighbour] = position
                    frontier.append(neighbour)
                elif np.abs(cluster[neighbour] - position).max() > 1e-4:
                    raise EndlessChainError("merging would link atoms into an endless chain")
        clusters.append(cluster)
    return clusters


def _collapsed(atoms: Atoms, clusters: list[Cluster]) -> Atoms:
    arrays, keep = {name: array.copy() for name, array in atoms.arrays.items()}, np.ones(len(atoms), bool)
    for cluster in clusters:
        survivor, *others = cluster
        arrays["positions"][survivor] = sum(cluster.values()) / len(cluster)
        arrays["grain"][survivor] = MERGED
        keep[others] = False
    merged = Atoms(cell=atoms.cell, pbc=atoms.pbc, info=atoms.info)
    merged.arrays = {name: array[keep] for name, array in arrays.items()}
    return merged
