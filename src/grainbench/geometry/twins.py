"""The four common twins of an hcp crystal, at any c/a."""

import itertools
from math import ceil

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Indices
from grainbench.geometry.cells import height, upright
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import LOWER, UPPER

# For each twin plane, two lattice vectors that span it and one that leads to the next, in a₁, a₂ and c.
_CELLS: dict[Indices, list[Indices]] = {
    (1, 0, -1, 1): [(0, 1, 0), (-1, 0, 1), (1, 0, 0)],
    (1, 0, -1, 2): [(0, 1, 0), (-2, -1, 1), (1, 0, 0)],
    (1, 1, -2, 1): [(1, -1, 0), (-1, 0, 1), (1, 0, 0)],
    (1, 1, -2, 2): [(1, -1, 0), (-1, -1, 1), (1, 0, 0)],
}
TWIN_PLANES = tuple(_CELLS)
# A twin has a low energy and glides easily: with 15 Å grains, Mg's {10-12} energy is a third too low.
THICKER = 2


def twin_layer(crystal: Crystal, plane: Indices) -> Atoms:
    """The crystal's two atoms in an upright cell on the twin plane, as near in height as they can be."""
    unit = crystal.atoms()
    unit.set_cell(np.array(_CELLS[plane]) @ unit.cell)
    unit = upright(unit)
    unit.positions -= unit.positions[0]
    unit.wrap(center=(0.5, 0.5, 0.01))
    return unit


def twin_cell(crystal: Crystal, plane: Indices, thickness: float) -> Atoms:
    """A grain and its mirror image, each `THICKER` times `thickness` Å or more."""
    from grainbench.geometry.periodic import shortest_distance  # loads SciPy

    layer = twin_layer(crystal, plane)
    spacing, apart = height(layer), layer.positions[1, 2]
    # Two atoms at nearly one height are one rumpled layer, which both grains share, flat. Where all
    # layers are evenly spaced, as on {11-21}, the mirror lies between two of them.
    layer.positions[:, 2] -= apart / 2
    repeats = ceil(THICKER * thickness / spacing - 1e-9)
    top = repeats * spacing
    sites = (layer * (1, 1, repeats + 1)).positions
    for mirror in (0, top):
        sites[np.abs(sites[:, 2] - mirror) < spacing / 5, 2] = mirror
    lower = sites[(sites[:, 2] >= 0) & (sites[:, 2] < top)]
    upper = sites[(sites[:, 2] > 0) & (sites[:, 2] <= top)] * [1, 1, -1] + [0, 0, 2 * top]

    def glided(shift: tuple[float, ...]) -> Atoms:
        positions = np.vstack([lower, upper + shift @ layer.cell[:2]])
        cell = [*layer.cell[:2], (0, 0, 2 * top)]
        atoms = Atoms([crystal.element] * len(positions), positions, cell=cell, pbc=True)
        atoms.new_array("grain", np.repeat([LOWER, UPPER], len(lower)))
        atoms.wrap(pbc=[True, True, False])
        return atoms

    # A plain mirror on {11-21} would bring atoms to a quarter of a bond, so that twin has a glide.
    candidates = map(glided, itertools.product((0, 0.5), repeat=2))
    return max(candidates, key=lambda atoms: round(shortest_distance(atoms), 3))
