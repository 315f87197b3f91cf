"""Basal twists of hcp and dhcp crystals, restacked from the reference's own cell."""

from math import ceil, sqrt

import numpy as np
from ase import Atoms

from grainbench.geometry.cells import plane_area, stretched, upright
from grainbench.geometry.crystals import BASAL_STACKING, Crystal
from grainbench.geometry.merge import LOWER, UPPER

REFERENCE_LAYERS = 8  # in each grain


def basal_cell(reference: Atoms, crystal: Crystal, thickness: float) -> Atoms:
    """Keep the reference's stacking, close its gaps, and add repeats up to `thickness` Å a grain."""
    cell = upright(reference)
    # A layer at height 0 may be stored just under 1.
    cell.wrap(eps=1e-3)
    layers = cell.positions[np.argsort(cell.positions[:, 2])].reshape(2, REFERENCE_LAYERS, -1, 3)
    per_layer = layers.shape[2]
    in_plane = sqrt(per_layer * crystal.a**2 * sqrt(3) / 2 / plane_area(cell))

    period = len(BASAL_STACKING[crystal.prototype])
    missing = max(0.0, thickness / crystal.layer_spacing - REFERENCE_LAYERS)
    count = REFERENCE_LAYERS + period * ceil(missing / period - 1e-9)
    positions = layers[:, np.arange(count) % period].reshape(2 * count, per_layer, 3)
    positions[:, :, 2] = np.arange(2 * count)[:, None]

    vectors = cell.cell.array.copy()
    vectors[2, 2] = 2 * count
    atoms = Atoms(
        [crystal.element] * (2 * count * per_layer), positions.reshape(-1, 3), cell=vectors, pbc=True
    )
    atoms.new_array("grain", np.repeat([LOWER, UPPER], count * per_layer))
    return stretched(atoms, in_plane, crystal.layer_spacing)
