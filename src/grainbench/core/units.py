"""Lengths are in Å, energies in eV, and energies per area in J/m²."""

JM2_PER_EV_A2 = 16.02176565

_ENERGY = {"ev": 1.0, "mev": 1e-3}
_AREA = ("å2", "a2", "ang2", "angstrom2")
# For each of grainbench's units, the units that a user's table may name instead, with conversion factors.
# A key is a unit in lower case, without spaces or punctuation: mJ/m² is "mjm2".
FACTORS: dict[str, dict[str, float]] = {
    "eV": _ENERGY,
    "eV/atom": _ENERGY | {"evatom": 1.0, "mevatom": 1e-3},
    "J/m²": {"jm2": 1.0, "mjm2": 1e-3, "ergcm2": 1e-3}
    | {energy + area: factor * JM2_PER_EV_A2 for energy, factor in _ENERGY.items() for area in _AREA},
    "GPa": {"gpa": 1.0, "mbar": 100.0, "kbar": 0.1},
    "Å": dict.fromkeys(("å", "a", "ang", "angstrom", "å3å2", "a3a2"), 1.0) | {"nm": 10.0, "pm": 0.01},
    "Å²": dict.fromkeys(_AREA, 1.0),
    "degrees": dict.fromkeys(("deg", "degree", "degrees", "°", "o"), 1.0),
    "fraction": dict.fromkeys(("frac", "fraction", "fractional"), 1.0),
    "count": {"count": 1.0},
}


def spellings(unit: str) -> list[str]:
    """The keys in `FACTORS` that are spellings of this unit."""
    return [key for key, factor in FACTORS[unit].items() if factor == 1]
