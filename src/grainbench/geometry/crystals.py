"""The four parent crystals: fcc, bcc, hcp and dhcp."""

from dataclasses import dataclass
from math import sqrt

from ase import Atoms

from grainbench.core.boundary import AnyCrystal, Parent
from grainbench.core.results import unpacked

BASAL_STACKING = {
    "hcp": [(1 / 3, 2 / 3), (2 / 3, 1 / 3)],
    "dhcp": [(0, 0), (1 / 3, 2 / 3), (0, 0), (2 / 3, 1 / 3)],
}
CUBIC_ATOMS = {"fcc": 4, "bcc": 2}


@dataclass(frozen=True)
class Crystal:
    element: str
    prototype: str
    a: float
    c: float | None = None

    @classmethod
    def of(cls, parent: Parent) -> "Crystal":
        """The parent crystal, at the lattice that its relaxation starts from."""
        return cls(parent.element, parent.prototype, parent.a, parent.c)

    @classmethod
    def at_volume(cls, element: str, prototype: str, volume_per_atom: float) -> "Crystal":
        """The crystal with this volume per atom, and with the ideal c/a if it is hexagonal."""
        c_over_a = len(BASAL_STACKING[prototype]) * sqrt(2 / 3) if prototype in BASAL_STACKING else None
        a = (volume_per_atom / cls(element, prototype, 1.0, c_over_a).volume_per_atom) ** (1 / 3)
        return cls(element, prototype, a, c_over_a and a * c_over_a)

    @property
    def n_atoms(self) -> int:
        """The number of atoms in the primitive cell."""
        return 1 if self.c is None else len(BASAL_STACKING[self.prototype])

    @property
    def layer_spacing(self) -> float:
        """The distance between basal layers."""
        assert self.c is not None
        return self.c / len(BASAL_STACKING[self.prototype])

    @property
    def bond_length(self) -> float:
        if self.c is not None:
            return min(self.a, sqrt(self.a**2 / 3 + self.layer_spacing**2))
        return self.a * (sqrt(2) if self.prototype == "fcc" else sqrt(3)) / 2

    @property
    def volume_per_atom(self) -> float:
        if self.c is not None:
            return self.a**2 * sqrt(3) / 2 * self.layer_spacing
        return self.a**3 / CUBIC_ATOMS[self.prototype]

    def atoms(self) -> Atoms:
        """The primitive cell."""
        if self.c is None:
            from ase.build import bulk  # loads SciPy

            return bulk(self.element, self.prototype, a=self.a)
        layers = BASAL_STACKING[self.prototype]
        return Atoms(
            [self.element] * len(layers),
            scaled_positions=[(x, y, index / len(layers)) for index, (x, y) in enumerate(layers)],
            cell=[self.a, self.a, self.c, 90, 90, 120],
            pbc=True,
        )

    def with_cell_of(self, atoms: Atoms) -> "Crystal":
        """This crystal at the lattice constants of `atoms`, a strained copy of its primitive cell."""
        a_ratio, _, c_ratio = atoms.cell.lengths() / self.atoms().cell.lengths()
        c = None if self.c is None else float(self.c * c_ratio)
        return Crystal(self.element, self.prototype, float(self.a * a_ratio), c)


def starting_cell(crystal: AnyCrystal) -> Atoms:
    """The cell that the crystal's relaxation starts from."""
    return Crystal.of(crystal).atoms() if isinstance(crystal, Parent) else unpacked(crystal.cell)
