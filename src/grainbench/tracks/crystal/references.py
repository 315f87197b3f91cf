"""The reference of each measure: the user's own value, or else the shipped DFT value."""

import csv
from collections.abc import Mapping
from functools import cache

from grainbench.core.boundary import MAGNETIC, Parent
from grainbench.core.paths import ROOT
from grainbench.tracks.crystal.quantities import LATTICES

References = Mapping[str, Mapping[str, float]]  # by a parent's item, and then by measure
# The source puts these well below hcp, the true ground state, which would excuse a model that does too.
_MISPLACED = {("Mg", "fcc"), ("Cd", "fcc")}


@cache
def _shipped(name: str, column: str) -> dict[tuple[str, str], float]:
    with (ROOT / "resources" / "crystals" / name).open(encoding="utf-8") as file:
        return {(row["element"], row["lattice"]): float(row[column]) for row in csv.DictReader(file)}


def references_of(parent: Parent, own: References) -> dict[str, float]:
    shipped, key = _shipped("polymorphs.csv", "energy_per_atom_ev"), (parent.element, parent.prototype)
    energies = {crystal: energy for crystal, energy in shipped.items() if crystal not in _MISPLACED}
    found = {
        f"e_{lattice}": round(energies[parent.element, lattice] - energies[key], 6)
        for lattice in LATTICES
        if lattice != parent.prototype and {key, (parent.element, lattice)} <= energies.keys()
    }
    moduli = _shipped("eos.csv", "bulk_modulus_gpa")
    if key in moduli and parent.element not in MAGNETIC:
        found["bulk_modulus"] = moduli[key]
    return found | dict(own.get(parent.item, {}))


def why_no_reference(parent: Parent, measure: str) -> str:
    if measure == "bulk_modulus" and not parent.hexagonal and parent.element in MAGNETIC:
        return f"the shipped reference has no spins, and {parent.element} is magnetic"
    if (parent.element, measure.removeprefix("e_")) in _MISPLACED:
        return f"the shipped reference puts it below hcp, which is {parent.element}'s ground state"
    return "it has no reference"
