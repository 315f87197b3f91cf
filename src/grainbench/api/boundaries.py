"""A boundary of the user's own: by its Σ, by a twin's name, or from its atoms."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Literal

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary, parents_of
from grainbench.core.errors import InputError, errors_prefixed
from grainbench.core.text import spaced
from grainbench.reference.datasets.gbdb import open_reference

if TYPE_CHECKING:
    from pymatgen.core import Structure


def make_boundary(
    element: str,
    family: str,
    sigma: int | str,
    rotation_axis: str | Sequence[int],
    gb_plane: str | Sequence[int],
    rotation_angle: float | None = None,
    join_plane: str | Sequence[int] = "",
) -> Boundary:
    """A boundary of your own, by the rules of a row in a `boundaries:` table."""
    # Loading results should not pay for importing pymatgen.
    from grainbench.reference.structures.parents import find_parent
    from grainbench.reference.tables.identify import as_boundary, identify

    if rotation_angle is not None and not (isinstance(rotation_angle, Real) and np.isfinite(rotation_angle)):
        raise InputError(f"rotation_angle is {rotation_angle!r}; leave it out, or give a number of degrees")
    parent = find_parent(element, family, parents_of(open_reference(None)))
    axis, plane, join = map(_as_text, (rotation_axis, gb_plane, join_plane))
    return as_boundary(parent, identify(parent.prototype, str(sigma), axis, plane, rotation_angle, "", join))


def make_twin(element: str, plane: str | Sequence[int]) -> Boundary:
    """An hcp twin on {10-11}, {10-12}, {11-21} or {11-22}."""
    from grainbench.reference.tables.twins import named_twin

    return named_twin(element, _as_text(plane), parents_of(open_reference(None)))


def find_boundary(
    structure: "Atoms | Structure",
    *,
    normal: str = "",
    bulk: "Atoms | Structure | None" = None,
    rich: str = "",
    pure: "Sequence[Atoms | Structure]" = (),
    type: Literal["tilt", "twist", "twin"] | None = None,
) -> Boundary:
    """The boundary in a cell of your own. The other arguments are the columns of a `boundaries:` table."""
    from grainbench.reference.tables.structure_rows import stated_type

    return replace(user_cell_boundary(structure, normal, bulk, rich, pure), type=stated_type(type or ""))


def user_cell_boundary(
    structure: object,
    normal: str = "",
    bulk: object = None,
    rich: str = "",
    pure: Sequence[object] = (),
    max_atoms: int | None = None,
) -> Boundary:
    from grainbench.reference.structures.user_cell import MAX_ATOMS, Hints, boundary_of

    atoms = _as_atoms(structure)
    hints = Hints(str(normal), None if bulk is None else _as_atoms(bulk), rich, [*map(_as_atoms, pure)])
    name, known = atoms.get_chemical_formula("metal") or "the cell", parents_of(open_reference(None))
    with errors_prefixed(name):
        return boundary_of(atoms, name, hints, known, max_atoms or MAX_ATOMS)


def _as_atoms(given: object) -> Atoms:
    from pymatgen.core import IStructure

    if isinstance(given, Atoms):
        return given
    if not isinstance(given, IStructure):
        raise InputError(
            "give a gb_id, a boundary from make_boundary, ASE Atoms or a pymatgen Structure, "
            f"not a {type(given).__name__}"
        )
    if not given.is_ordered:
        raise InputError("some of its sites are partly occupied; give a cell of whole atoms")
    return Atoms(given.atomic_numbers, given.cart_coords, cell=given.lattice.matrix, pbc=given.pbc)


def _as_text(indices: str | Sequence[int]) -> str:
    return spaced(np.atleast_1d(indices))
