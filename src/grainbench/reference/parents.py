"""The parent crystal of a user's boundary."""

import warnings
from collections.abc import Iterable
from functools import cache
from typing import cast, get_args

from ase.data import chemical_symbols
from pymatgen.core import Element
from scipy.constants import Avogadro

from grainbench.core.boundary import Parent, Prototype
from grainbench.core.errors import InputError
from grainbench.geometry.crystals import Crystal
from grainbench.reference.sheet import plain

_CUBIC_ANGSTROMS_PER_CM3 = 1e24


def element_symbol(text: str) -> str:
    symbol = plain(text).strip().capitalize()
    if symbol not in chemical_symbols[1:]:
        names = {element.long_name: element.symbol for element in Element}
        if symbol in names:
            return str(names[symbol])
        raise InputError(f"unknown element {text!r:.40}; give one symbol, such as Cu")
    return symbol


def find_parent(element: str, family: str, known: Iterable[Parent]) -> Parent:
    """DFT's parent where the reference set has one, so that both share a bulk record."""
    symbol, prototype = element_symbol(element), family.strip().lower()
    if prototype not in get_args(Prototype):
        raise InputError(f"the family {family!r:.40} is not built; only fcc, bcc, hcp and dhcp are")
    for parent in known:
        if (parent.element, parent.prototype) == (symbol, prototype):
            return parent
    return _at_known_volume(symbol, cast(Prototype, prototype))


@cache
def _at_known_volume(symbol: str, prototype: Prototype) -> Parent:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        molar_volume = Element(symbol).molar_volume
    if not molar_volume:
        raise InputError(f"no volume per atom is known for {symbol}, so its crystal cannot be built")
    crystal = Crystal.at_volume(symbol, prototype, float(molar_volume) * _CUBIC_ANGSTROMS_PER_CM3 / Avogadro)
    # Rounded, since the lattice constants go into the results' keys.
    a = round(crystal.a, 6)
    return Parent(symbol, prototype, a, crystal.c and round(a * (crystal.c / crystal.a), 6), from_dft=False)
