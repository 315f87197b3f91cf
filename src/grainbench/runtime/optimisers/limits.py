"""The tests for a relaxation that has diverged, or has reached its step cap."""

import numpy as np
from ase import Atoms
from scipy.spatial import KDTree

from grainbench.core.errors import DIVERGED, STEP_CAP
from grainbench.core.results import Failed, Failure

CLOSEST_PAIR = 0.5  # Å


def check_cell(atoms: Atoms, start_volume: float, step: int) -> None:
    if not 0.5 < atoms.get_volume() / start_volume < 2:
        raise _failed(DIVERGED, f"the cell halved or doubled at step {step}")
    if _has_close_pair(atoms):
        raise _failed(DIVERGED, f"two atoms came within {CLOSEST_PAIR} Å at step {step}")


def at_step_cap(force: float, max_steps: int) -> Failed:
    return _failed(STEP_CAP, f"the largest force was {force:.3g} eV/Å after {max_steps} steps")


def _failed(error: str, message: str) -> Failed:
    return Failed(Failure(error=error, message=message))


def _has_close_pair(atoms: Atoms) -> bool:
    inverse = np.linalg.inv(atoms.cell.array)
    margin = CLOSEST_PAIR * np.linalg.norm(inverse, axis=0)
    near = atoms.positions @ inverse % 1
    for axis, step in enumerate(np.eye(3)):
        near = np.vstack([near, near[near[:, axis] < margin[axis]] + step])
    return len(KDTree(near @ atoms.cell.array, balanced_tree=False).query_pairs(CLOSEST_PAIR)) > 0
