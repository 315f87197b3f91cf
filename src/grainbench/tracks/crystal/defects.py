"""The vacancy, and the stacking faults of the close-packed plane."""

from math import ceil, sqrt

import numpy as np
from ase import Atoms

from grainbench.core.engine import Relaxation
from grainbench.core.results import PRECONDITIONED, decode
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.geometry.cells import plane_area
from grainbench.geometry.crystals import Crystal
from grainbench.stages.counting_engine import CountingEngine
from grainbench.tracks.crystal.elastic import NoValue

# Least distance between a vacancy's images, in Å and in bonds: 10 Å is under two bonds of caesium.
_IMAGES_APART, _IMAGES_APART_IN_BONDS = 10.0, 3.9
_AROUND_VACANCY = Relaxation("bfgs", "fixed", 0.005, 300, PRECONDITIONED)
_LARGEST_MOVE = 0.25  # bond lengths
LAYERS, SLIPS = 12, 8
_ALONG_NORMAL = Relaxation("bfgs", "layers", 0.002, 300)


def vacancy_repeats(crystal: Crystal) -> list[int]:
    apart = max(_IMAGES_APART, _IMAGES_APART_IN_BONDS * crystal.bond_length)
    lengths = [crystal.bond_length] * 3 if crystal.c is None else [crystal.a, crystal.a, crystal.c]
    return [ceil(apart / length) for length in lengths]


def vacancy_energy(crystal: Crystal, e0: float, engine: CountingEngine) -> float:
    """The vacancy formation energy in eV, at fixed cell. For dhcp, the lower of its two sites."""
    perfect, energies = crystal.atoms() * vacancy_repeats(crystal), []
    for site in range(2 if crystal.prototype == "dhcp" else 1):
        start = perfect[np.arange(len(perfect)) != site]
        relaxed = engine.relax(start, _AROUND_VACANCY)
        moves = np.linalg.norm(decode(relaxed.structure).positions - start.positions, axis=1)
        if moves.max() > _LARGEST_MOVE * crystal.bond_length:
            raise NoValue("crystal_rearranged", "the crystal rearranges around a vacancy")
        energies.append(relaxed.energy - len(start) * e0)
    return min(energies)


def fault_energies(crystal: Crystal, e0: float, engine: CountingEngine) -> dict[str, float]:
    """Stable and unstable fault energies in J/m². Shearing the periodic cell makes one fault, at its top."""
    from scipy.interpolate import CubicSpline

    atoms, partial = _stack(crystal)
    energies = [0.0]
    for _ in range(SLIPS):
        atoms.cell[2] += partial / SLIPS
        relaxed = engine.relax(atoms, _ALONG_NORMAL)
        atoms = decode(relaxed.structure)
        energies.append((relaxed.energy - LAYERS * e0) / plane_area(atoms) * JM2_PER_EV_A2)
    # By symmetry, the curve is level at both ends.
    curve = CubicSpline(np.linspace(0, 1, SLIPS + 1), energies, bc_type="clamped")
    return {"stacking_fault": energies[-1], "unstable_fault": float(curve(np.linspace(0, 1, 201)).max())}


def _stack(crystal: Crystal) -> tuple[Atoms, np.ndarray]:
    """A cell of one atom per close-packed layer, and the slip to the intrinsic fault (I₂ in hcp)."""
    if crystal.c is None:
        a, spacing, period = crystal.a / sqrt(2), crystal.a / sqrt(3), 3
    else:
        a, spacing, period = crystal.a, crystal.layer_spacing, 2
    cell = np.array([(a, 0, 0), (a / 2, a * sqrt(3) / 2, 0), (0, 0, LAYERS * spacing)])
    step = (cell[0] + cell[1]) / 3
    positions = [layer % period * step + (0, 0, layer * spacing) for layer in range(LAYERS)]
    # The top layer has two hollows for the next one, and the slip leads from one to the other.
    return Atoms([crystal.element] * LAYERS, positions, cell=cell, pbc=True), step if period == 3 else -step
