"""What a boundary and its parent crystal are."""

from dataclasses import dataclass, field
from typing import Literal

Prototype = Literal["fcc", "bcc", "hcp", "dhcp"]
Indices = tuple[int, ...]

IDENTITY_COLUMNS = (
    "gb_id",
    "material_id",
    "element",
    "family",
    "prototype",
    "sigma",
    "type",
    "rotation_axis",
    "rotation_angle",
    "gb_plane",
    "join_plane",
)
DFT_COLUMNS = ("dft_gb_energy", "dft_wsep_jm2", "dft_excess_volume", "ev_quality")
INDEX_COLUMNS = ("rotation_axis", "gb_plane", "join_plane")
# The 3d magnets, and the lanthanide metals with a partly filled 4f shell.
MAGNETIC = (
    *("Cr", "Mn", "Fe", "Co", "Ni"),
    *("Ce", "Pr", "Nd", "Pm", "Sm", "Eu", "Gd", "Tb", "Dy", "Ho", "Er", "Tm"),
)


@dataclass(frozen=True)
class Parent:
    """A crystal, with the lattice constants that its relaxation starts from."""

    element: str
    prototype: Prototype
    a: float
    c: float | None
    from_dft: bool = True

    @property
    def family(self) -> str:
        return "hcp" if self.prototype == "dhcp" else self.prototype

    @property
    def hexagonal(self) -> bool:
        return self.c is not None

    @property
    def item(self) -> str:
        return f"{self.element}_{self.prototype}"

    @property
    def elements(self) -> tuple[str, ...]:
        return (self.element,)

    @property
    def part(self) -> str:
        return "hex" if self.hexagonal else self.element


@dataclass(frozen=True)
class Boundary:
    """A coincidence-site-lattice boundary, and DFT's values for it where there are any."""

    gb_id: str
    parent: Parent
    sigma: int
    type: Literal["tilt", "twist"]
    rotation_axis: Indices
    rotation_angle: float
    gb_plane: Indices
    join_plane: Indices
    area: float  # Å², of the smallest cell at the parent's starting lattice
    material_id: str | None = None
    dft_gb_energy: float | None = None
    dft_wsep_jm2: float | None = None
    dft_excess_volume: float | None = None
    ev_quality: str | None = None
    # The file that holds DFT's own cells, and their digest. A user's boundary has none.
    cells_file: str | None = None
    cells_hash: str | None = None
    dft_n_atoms: int | None = None
    # For a user's boundary only, as text to show. No key depends on either.
    also_described_as: str | None = None  # the twist that this tilt also is, or the reverse
    note: str | None = field(default=None, compare=False)  # which member of a family such as {310} it is

    @property
    def element(self) -> str:
        return self.parent.element

    @property
    def family(self) -> str:
        return self.parent.family

    @property
    def prototype(self) -> Prototype:
        return self.parent.prototype

    @property
    def item(self) -> str:
        return self.gb_id

    @property
    def elements(self) -> tuple[str, ...]:
        return self.parent.elements

    @property
    def part(self) -> str:
        return self.parent.part

    @property
    def description(self) -> str:
        """As a paper would name it, less its element."""
        return f"{self.family} Σ{self.sigma} ({' '.join(map(str, self.gb_plane))}) {self.type}"

    @property
    def remarks(self) -> list[str]:
        other = self.also_described_as and f"It is also a {self.also_described_as}"
        return [f"{text}." for text in (self.note, other) if text]

    @property
    def has_relaxed_cell(self) -> bool:
        return self.cells_file is not None and self.ev_quality != "no_relaxed_structure"

    def row(self) -> dict[str, object]:
        """The identity and the DFT values, as they stand in tables."""
        values = {column: getattr(self, column) for column in IDENTITY_COLUMNS + DFT_COLUMNS}
        return values | {column: " ".join(map(str, values[column])) for column in INDEX_COLUMNS}


def standard_id(parent: Parent, sigma: int, kind: str, axis: Indices, plane: Indices) -> str:
    """`Cu_fcc_S5_tilt_100_0m21`: `m` is a minus sign, and dots part indices of two digits."""

    def packed(indices: Indices) -> str:
        separator = "." if max(map(abs, indices)) > 9 else ""
        return separator.join(map(str, indices)).replace("-", "m")

    return f"{parent.item}_S{sigma}_{kind}_{packed(axis)}_{packed(plane)}"
