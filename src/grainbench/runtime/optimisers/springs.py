"""A cell's Hessian as springs between neighbours, guessed from its geometry alone.

Vectors here hold each atom's three coordinates, and then the logarithm of the cell's stretch along z.
ASE's `Exp` preconditioner is the same idea (Packwood et al., J. Chem. Phys. 144 (2016) 164109), but its
springs have no direction, do not feel the cell, and cost a model call to scale.
"""

import numpy as np
from ase import Atoms

from grainbench.runtime.bonds import bonds_within, sums_by_atom
from grainbench.runtime.optimisers.constraints import held_directions
from grainbench.runtime.optimisers.stiffness import solver

# A typical metal. Only the first step relies on these two; after that the model's forces set the scale.
_TYPICAL_BOND = 2.6  # Å
_TYPICAL_STIFFNESS = 3.0  # eV/Å²

# Lengths below are in bond lengths, and stiffnesses relative to that of one bond.
_DECAY = 7.5
_STIFFEST_AT = 0.8
_CUTOFF = 1.4
_FADE = 0.1  # at a sharp cutoff, rounding could give two equivalent pairs different springs
_SIDEWAYS = 0.03
_TETHER = 0.002  # else a slab in vacuum could move at no cost
_PIN = 1e4  # where a constraint holds an atom

# Pairs too far apart for a spring could still collide in one step, so they limit the step too.
_WATCHED = 1.7
# With these limits, the pairs that are not watched cannot collide.
_TRAVEL_PER_STRAIN = 3.0
_STRETCH_PER_STRAIN = 0.5


class Springs:
    def __init__(self, atoms: Atoms, radii: np.ndarray, free_normal: bool) -> None:
        self._bond_length = 2 * radii.mean()
        near = bonds_within(_WATCHED * 2 * radii.max(), atoms.positions, atoms.cell.array)
        ratios = near.lengths / (radii[near.first] + radii[near.second])
        self._watched = near.where(ratios < _WATCHED)
        bonds, ratios = near.where(ratios < _CUTOFF), ratios[ratios < _CUTOFF]

        unit = _TYPICAL_STIFFNESS * (_TYPICAL_BOND / self._bond_length) ** 4
        stiffness = unit * np.exp(-_DECAY * (np.maximum(ratios, _STIFFEST_AT) - 1))
        stiffness *= np.minimum(1, (_CUTOFF - ratios) / _FADE)
        along = bonds.vectors / np.maximum(bonds.lengths, 1e-9)[:, None]
        springs = stiffness[:, None, None] * (along[:, :, None] * along[:, None] + _SIDEWAYS * np.eye(3))
        tethers = _TETHER * unit * np.eye(3) + _PIN * unit * held_directions(atoms)
        self._solve = solver(len(atoms), bonds.first, bonds.second, springs, tethers)

        # The stretch touches every atom. Eliminating it by hand keeps the matrix sparse.
        self._follow = np.zeros(3 * len(atoms))  # how the atoms relax under a unit stretch
        self._stretch_compliance = 0.0
        if free_normal:
            pulls = springs[:, 2] * bonds.vectors[:, 2:]
            forces = sums_by_atom(len(atoms), bonds.first, pulls)
            forces = forces - sums_by_atom(len(atoms), bonds.second, pulls)
            self._follow = self._solve(forces).ravel()
            relaxed = pulls[:, 2] @ bonds.vectors[:, 2] - forces.ravel() @ self._follow
            self._stretch_compliance = 1 / (relaxed + _TETHER * unit * self._bond_length**2)

    def response(self, forces: np.ndarray) -> np.ndarray:
        """The displacement at which the springs balance these forces."""
        stretch = self._stretch_compliance * (forces[-1] + self._follow @ forces[:-1])
        moves = self._solve(forces[:-1].reshape(-1, 3)).ravel()
        return np.append(moves + stretch * self._follow, stretch)

    def strain(self, move: np.ndarray) -> float:
        """The furthest that a move shifts two neighbours against each other, in bond lengths.

        A grain may slide much further than that as a whole, which is what saves steps.
        """
        moves, pairs = move[:-1].reshape(-1, 3), self._watched
        shifts = moves.take(pairs.second, axis=0) - moves.take(pairs.first, axis=0)
        shifts[:, 2] += move[-1] * pairs.vectors[:, 2]
        furthest = max(longest(shifts), longest(moves) / _TRAVEL_PER_STRAIN)
        return float(max(furthest / self._bond_length, abs(move[-1]) / _STRETCH_PER_STRAIN))


def longest(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", vectors, vectors).max(initial=0)))
