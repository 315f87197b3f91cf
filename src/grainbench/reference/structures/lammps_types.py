"""Find the element of each atom type in a LAMMPS file, by its label, its mass or the row's `elements`."""

import io
import re
from collections.abc import Sequence

import numpy as np
from ase import Atoms
from ase.data import atomic_masses, atomic_numbers, chemical_symbols
from ase.io.lammpsdata import read_lammps_data

from grainbench.core.errors import InputError

_MASS_TOLERANCE = 0.003
_LABELS = re.compile(r"^\s*Atom\s+Type\s+Labels.*\n((?:\s*(?:\d+[ \t]+\S+|#).*\n)+)", re.M)


def read_data_file(text: str) -> Atoms:
    """Read a data file. Labels become type numbers first, since ASE sorts the atoms but not their labels."""
    # LAMMPS takes any spaces within a keyword such as `xy xz yz`, where ASE would pass over the line.
    text = re.sub(r"[^\S\n]+", " ", text)
    section = _LABELS.search(text)
    if not section:
        return read_lammps_data(io.StringIO(text))
    types = {label: number for number, label in re.findall(r"^\s*(\d+)\s+([^\s#]+)", section[1], re.M)}
    title, _, rest = (text[: section.start()] + text[section.end() :]).partition("\n")
    rest = re.sub(r"#.*|[^\s#]+", lambda word: types.get(word[0], word[0]), rest)
    atoms = read_lammps_data(io.StringIO(f"{title}\n{rest}"))
    if types.keys() <= set(chemical_symbols[1:]):
        of_type = {int(number): atomic_numbers[label] for label, number in types.items()}
        labelled = np.array([of_type[number] for number in atoms.arrays["type"]])
        if "masses" in atoms.arrays and (_has_real_mass(atoms) & (atoms.numbers != labelled)).any():
            raise InputError("its type labels and its masses are of different elements; correct one of them")
        atoms.numbers = labelled
        atoms.set_masses("defaults")
    return atoms


def numbers_of_types(atoms: Atoms, elements: Sequence[str]) -> np.ndarray:
    """Each atom's atomic number. ASE would take a type for one, or any mass for the nearest element's."""
    types = atoms.arrays["type"]
    if "masses" in atoms.arrays:
        named = _has_real_mass(atoms)
        # Among made-up masses, one may be an element's by chance. A mass of 1 is the usual placeholder.
        named &= (named | np.isclose(atoms.get_masses(), 1)).all()
    else:
        named = np.full(len(atoms), (atoms.numbers != types).any()) & (atoms.numbers > 0)
    if not elements and not named.all():
        raise InputError("its atoms have numbered types; name them in order in the column `elements`")
    if not elements:
        return atoms.numbers
    if types.max() > len(elements):
        raise InputError(f"it has atoms of type {types.max()}, and `elements` names {len(elements)}")
    numbers = np.array([atomic_numbers[symbol] for symbol in elements])[types - 1]
    if (named & (numbers != atoms.numbers)).any():
        own = dict(sorted(zip(types.tolist(), np.where(named, atoms.symbols, "?"), strict=True)))
        raise InputError(
            f"its own names or masses make its types {' '.join(own.values())}, not the row's "
            f"{' '.join(elements)}; correct one of the two"
        )
    return numbers


def _has_real_mass(atoms: Atoms) -> np.ndarray:
    """Whether each atom has its element's mass. ASE's dummy element 0, of mass 1, does not count."""
    is_near = np.isclose(atoms.get_masses(), atomic_masses[atoms.numbers], _MASS_TOLERANCE)
    return np.asarray(is_near & (atoms.numbers > 0))
