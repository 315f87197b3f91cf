"""Find the holes between a cell's atoms, in which an interstitial solute may sit."""

from collections.abc import Callable

import numpy as np
from ase import Atoms

from grainbench.geometry.orbits import Orbits
from grainbench.geometry.periodic import PeriodicAtoms

# All in bond lengths. The octahedral hole of bcc, which is the tightest that is used, has a radius of 0.577.
_TIGHTEST, _WIDEST = 0.55, 1.2
# How far a Voronoi vertex, face and edge must lie from the holes found before it. In bcc the octahedral
# hole is a face, 0.29 from the tetrahedral vertex. In fcc an edge's middle is a saddle, 0.31 from both ends.
_APART = (0.2, 0.25, 0.35)


def holes_in(
    atoms: Atoms, orbits: Orbits, bond: float, is_wanted: Callable[[np.ndarray], np.ndarray] | None = None
) -> np.ndarray:
    """One of each set of equivalent holes. The roomiest is not always the best, so tight ones count too."""
    lattice = PeriodicAtoms(atoms)
    voronoi = lattice.voronoi()
    closed = [face for face in voronoi.ridge_vertices if -1 not in face]
    edges = np.array([pair for face in closed for pair in zip(face, face[1:] + face[:1], strict=True)])
    faces, edges = voronoi.points[voronoi.ridge_points], voronoi.vertices[np.unique(np.sort(edges), axis=0)]
    holes: list[np.ndarray] = []
    taken = np.zeros((0, 3))

    def distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
        return PeriodicAtoms(Atoms(positions=others, cell=atoms.cell, pbc=True)).distances_to(points)

    for points, apart in zip((voronoi.vertices, faces.mean(axis=1), edges.mean(axis=1)), _APART, strict=True):
        points = points[lattice.are_in_cell(points)]
        points = points[is_wanted(points)] if is_wanted else points
        radii = (lattice.distances_to(points) / bond).round(3)
        fitting = np.flatnonzero((radii >= _TIGHTEST) & (radii <= _WIDEST))
        points = points[fitting[np.lexsort((*points[fitting].round(2).T, -radii[fitting]))]]
        points = points[distances(points, taken) >= apart * bond] if holes else points
        while len(points):
            holes.append(points[0])
            images = orbits.images(points[0], 0.1 * bond)
            taken, points = np.vstack([taken, images]), points[distances(points, images) >= apart * bond]
    return np.array(holes).reshape(-1, 3)
