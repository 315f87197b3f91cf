"""The starting cells of a boundary's uncleaved and cleaved relaxations."""

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import upright
from grainbench.geometry.cleave import boundary_planes, opened
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.reference.datasets.dft_cells import at_lattice
from grainbench.reference.datasets.gbdb import dft_cell


def stored_cell_is_unusable(boundary: Boundary) -> bool:
    """True for the fcc Σ3 (110) tilt, which is not cleaved: its stored cell relaxes to a false minimum."""
    plane = sorted(map(abs, boundary.gb_plane))
    kind = (boundary.prototype, boundary.sigma, boundary.type, plane)
    return boundary.cells_file is not None and kind == ("fcc", 3, "tilt", [0, 1, 1])


def reference_precursor(boundary: Boundary, crystal: Crystal) -> tuple[Atoms, tuple[float, ...]]:
    """DFT's initial cell, including any gap, and the planes at which to cleave it."""
    return at_lattice(boundary, "initial", crystal), boundary_planes(upright(dft_cell(boundary, "initial")))


def built_slabs(bicrystal: Bicrystal) -> Atoms | None:
    """The two grains pulled apart, with as many atoms removed as the merge removes, in whole layers.

    Opening the merged cell instead can leave a merged atom buried under a surface, which overstates
    W_sep by up to 0.2 J/m². Returns None if whole layers cannot make up that number.
    """
    atoms = bicrystal.atoms
    surplus = len(atoms) - len(bicrystal.shifted())
    heights = atoms.positions[:, 2]
    grains = [np.flatnonzero(atoms.arrays["grain"] == grain) for grain in (LOWER, UPPER)]
    lower, upper = (grain[np.argsort(heights[grain])] for grain in grains)
    in_lower_layer, in_upper_layer = (int((heights[g] - heights[g[0]] < 1e-4).sum()) for g in (lower, upper))
    shares = [n for n in range(0, surplus + 1, in_lower_layer) if (surplus - n) % in_upper_layer == 0]
    if not shares:
        return None
    from_lower = min(shares, key=lambda share: abs(2 * share - surplus))
    kept = np.sort(np.concatenate([lower[from_lower:], upper[surplus - from_lower :]]))
    return opened(atoms[kept], bicrystal.planes)
