"""Find the plane near a boundary at which it parts most easily."""

import numpy as np
from ase import Atoms

from grainbench.geometry.cleave import gaps_near, opened
from grainbench.stages.counting_engine import CountingEngine

_REACH, _MOST_TRIED = 3.0, 10  # Å from the boundary; gaps


def weakest_plane(engine: CountingEngine, atoms: Atoms, boundary: float) -> float:
    """The gap near the fractional height `boundary` that costs least to open, with nothing relaxed."""
    planes = gaps_near(atoms, boundary, _REACH, _MOST_TRIED) or [boundary]
    return planes[int(np.argmin(np.round(engine.energies([opened(atoms, [one]) for one in planes]), 3)))]
