"""How much solute a boundary holds at equilibrium, if its sites fill independently."""

from typing import NamedTuple

import numpy as np
from ase.units import kB

from grainbench.core.units import JM2_PER_EV_A2
from grainbench.tracks.segregation.sites import Host, Sites
from grainbench.tracks.segregation.spectrum import Spectrum

DILUTE = 0.1  # occupancy of a site; above this, solutes are often neighbours
_A2_PER_NM2 = 100


class Coverage(NamedTuple):
    temperature_k: float
    concentration: float
    excess_per_nm2: float  # solute atoms beyond those that the crystal would hold there
    mean_occupancy: float
    peak_occupancy: float
    wsep_change_jm2: float | None  # if the solutes stay where they are as the boundary cleaves
    dilute: bool


def why_no_coverage(host: Host, spectrum: Spectrum) -> str:
    """Why coverage cannot be computed, or an empty string if it can."""
    if len(host.boundary.parent.elements) > 1:
        return "in a compound, one concentration does not say how much solute is on each sublattice"
    return "every site collapses" if spectrum.strongest is None else ""


def coverage(sites: Sites, spectrum: Spectrum, temperature: float, concentration: float) -> Coverage:
    """Coverage after White and Coghlan, Metall. Trans. A 8 (1977) 1403. Collapsed sites stay empty."""
    from scipy.special import expit, logit

    density = np.where(spectrum.collapsed, 0, sites.multiplicities) / sites.area
    occupancy = expit(logit(concentration) - np.array(spectrum.e_seg) / (kB * temperature))
    held, peak = occupancy * density, float(occupancy[density > 0].max())
    return Coverage(
        temperature,
        concentration,
        float(held.sum() - concentration * density.sum()) * _A2_PER_NM2,
        float(held.sum() / density.sum()),
        peak,
        None if spectrum.potency is None else -float(held @ spectrum.potency) * JM2_PER_EV_A2,
        peak <= DILUTE,
    )
