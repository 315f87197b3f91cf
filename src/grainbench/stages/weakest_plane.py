"""Find the plane near a boundary at which it parts most easily."""

import numpy as np
from ase import Atoms

from grainbench.geometry.cleave import gaps_near, opened
from grainbench.stages.counting_engine import CountingEngine

_REACH = 3.0  # Å
MOST_PLANES = 10


def weakest_plane(engine: CountingEngine, atoms: Atoms, *near: float) -> float:
    """The gap near any of these fractional heights that costs least to open, with nothing relaxed."""
    gaps = (gap for height in near for gap in gaps_near(atoms, height, _REACH, MOST_PLANES))
    planes = list(dict.fromkeys(round(gap, 8) for gap in gaps)) or [near[0]]
    return planes[int(np.argmin(np.round(engine.energies([opened(atoms, [one]) for one in planes]), 3)))]
