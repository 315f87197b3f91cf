"""What is computed: a boundary as a host for solutes, one solute at it, and that solute in one place."""

import itertools
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.core.stage import AnyTask
from grainbench.geometry.crystals import starting_cell
from grainbench.stages.build import approximate_atoms
from grainbench.stages.stable import STABLE
from grainbench.tracks.segregation.settings import SiteSettings, elements_of


@dataclass(frozen=True)
class Host:
    """A boundary, and the settings that choose its sites."""

    boundary: Boundary
    spacing: float
    reach: float
    symmetry: bool
    lower: AnyTask | None = None  # gives a structure below the stable one, to which a solute has led

    @property
    def item(self) -> str:
        return self.boundary.gb_id

    @property
    def elements(self) -> tuple[str, ...]:
        return self.boundary.elements

    @property
    def part(self) -> str:
        return self.boundary.part

    @property
    def relaxed(self) -> AnyTask:
        return self.lower or STABLE.task(self.boundary)

    def approximate_atoms(self, method: Method) -> int:
        """The number of atoms in the repeated cell, as if the smallest cell were square."""
        copies = ceil(self.spacing / sqrt(self.boundary.area)) ** 2
        return copies * approximate_atoms(self.boundary, method.grain_thickness)

    def approximate_sites(self) -> float:
        """The number of atoms within reach in the smallest cell."""
        crystal = starting_cell(self.boundary.parent)
        return 2 * self.reach * self.boundary.area * len(crystal) / crystal.get_volume()


@dataclass(frozen=True)
class _InHost:
    host: Host
    solute: str = ""

    @property
    def item(self) -> str:
        return f"{self.host.item} {self.solute}".strip()

    @property
    def elements(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (*self.host.elements, *elements_of(self.solute)))))

    @property
    def part(self) -> str:
        return self.host.part


@dataclass(frozen=True)
class Solute(_InHost):
    """A solute at a boundary. Its filling goes far enough for this temperature and concentration."""

    kinds: tuple[str, ...] = ()  # of the sites to try
    temperature: float = 0.0
    concentration: float = 0.0


@dataclass(frozen=True)
class Placement(_InHost):
    """A solute in one place of a host. With no place, the host alone."""

    place: int | None = None  # the atom that it replaces; or ~k, which is negative, for the k-th hole

    @property
    def item(self) -> str:
        if self.place is None:
            return super().item
        return super().item + (f" on atom {self.place}" if self.place >= 0 else f" in hole {~self.place}")


def host_of(boundary: Boundary, settings: SiteSettings, method: Method) -> Host:
    host = Host(boundary, settings.spacing, settings.reach, settings.symmetry)
    if (atoms := host.approximate_atoms(method)) > method.max_atoms:
        raise InputError(
            f"with solutes {settings.spacing:g} Å apart, {boundary.gb_id} would hold about {atoms:,} atoms, "
            f"above method.max_atoms = {method.max_atoms:,}"
        )
    return host


def repeats_for(atoms: Atoms, spacing: float) -> tuple[int, int, int]:
    """The fewest copies in the plane that put an atom's images `spacing` apart."""
    fewest = np.ceil(spacing / atoms.cell.lengths()[:2] - 1e-9).astype(int)
    steps = np.array([step for step in itertools.product(range(-2, 3), repeat=2) if any(step)])
    counts = sorted(itertools.product(*(range(n, 2 * n + 1) for n in fewest)), key=np.prod)
    apart = (n for n in counts if np.linalg.norm(steps * n @ atoms.cell[:2], axis=1).min() >= spacing - 1e-6)
    return (*next(apart), 1)  # type: ignore[return-value]
