"""ASE's constraints, as the preconditioned optimiser needs them."""

import numpy as np
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator

from grainbench.core.engine import Answer

_OF_SINGLE_ATOMS = ("FixAtoms", "FixCartesian", "FixedLine", "FixedPlane")  # by name: importing them is slow


def constrained(atoms: Atoms, energy: float, forces: np.ndarray, stress: np.ndarray) -> Answer:
    """A model's answer, as ASE would give it within the cell's constraints."""
    held = atoms.copy()
    held.calc = SinglePointCalculator(held, energy=energy, forces=forces, stress=stress)
    return Answer(held.get_potential_energy(), held.get_forces(), held.get_stress())


def held_directions(atoms: Atoms) -> np.ndarray:
    """For each atom, the 3 × 3 projection onto the directions in which that atom cannot move."""
    free = np.tile(np.eye(3)[:, None], (1, len(atoms), 1))
    for constraint in (one for one in atoms.constraints if type(one).__name__ in _OF_SINGLE_ATOMS):
        for pushes in free:
            constraint.adjust_forces(atoms, pushes)
    return np.asarray(np.eye(3) - free.transpose(1, 0, 2))
