"""The units of work, and the keys under which their results are known.

A key holds the item and just the settings that its result depends on. The potential is not in it:
each potential has a store of its own.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grainbench.core.boundary import Boundary, Parent
from grainbench.core.hashing import digest
from grainbench.core.method import Method

if TYPE_CHECKING:
    from ase import Atoms

# Raise this with any change that moves a number, so that no stored result outlives its method.
METHOD_VERSION = 1

STARTS = ("zero", "shifted", "dft_start")
CLEAVAGE_KINDS = ("uncleaved", "cleaved", "rigid")


@dataclass(frozen=True)
class Structure:
    """A cell from a corpus. With `planes`, it stands for the rigid cleave of its relaxed form."""

    atoms_hash: str
    relax_normal: bool
    planes: tuple[float, ...] = ()
    atoms: "Atoms | None" = field(default=None, compare=False)

    @property
    def item(self) -> str:
        cuts = "".join(f"@{plane:.8f}" for plane in self.planes)
        return f"{self.atoms_hash}{'+normal' if self.relax_normal else ''}{cuts}"


@dataclass(frozen=True)
class Task:
    """`kind` is `bulk`, `build`, `scan`, a start, a cleavage kind, `structure` or `rigid`."""

    kind: str
    subject: Parent | Boundary | Structure

    @property
    def item(self) -> str:
        if isinstance(self.subject, Parent):
            return self.subject.label
        if isinstance(self.subject, Structure):
            return self.subject.item
        return f"{self.subject.gb_id}:{self.kind}" if self.kind in CLEAVAGE_KINDS else self.subject.gb_id

    @property
    def element(self) -> str:
        assert not isinstance(self.subject, Structure)
        return self.subject.element

    def key(self, method: Method) -> str:
        """The step cap is not in it: a relaxation that ended within one cap is the same under a higher."""
        subject, kind = self.subject, self.kind
        if isinstance(subject, Parent):
            return digest(METHOD_VERSION, kind, subject.element, subject.prototype, subject.a, subject.c)
        if isinstance(subject, Structure):
            return digest(METHOD_VERSION, kind, subject.item, method.fmax)
        if kind == "build":
            return digest(kind, _bulk_key(subject, method), _shape(subject), method.grain_thickness)
        if kind == "dft_start" or (kind in CLEAVAGE_KINDS and subject.cells_hash):
            return digest(kind, _bulk_key(subject, method), subject.cells_hash, method.fmax)
        if kind == "shifted":
            return digest(kind, Task("scan", subject).key(method), method.fmax)
        own = (method.grid, method.scan_symmetry) if kind == "scan" else (method.fmax,)
        return digest(kind, Task("build", subject).key(method), method.merge_ratio, *own)


def _bulk_key(boundary: Boundary, method: Method) -> str:
    return Task("bulk", boundary.parent).key(method)


def _shape(boundary: Boundary) -> object:
    if boundary.parent.hexagonal and boundary.cells_hash:
        return boundary.cells_hash
    return boundary.rotation_axis, round(boundary.rotation_angle, 6), boundary.gb_plane


def starts_for(boundary: Boundary, protocols: tuple[str, ...]) -> list[str]:
    """The relaxations that these protocols need, and no others."""
    wanted = set(STARTS) if "best" in protocols else set(protocols)
    if "hybrid" in wanted:
        wanted.add("shifted" if boundary.type == "twist" else "zero")
    if not boundary.has_relaxed_cell:
        wanted.discard("dft_start")
    return [start for start in STARTS if start in wanted]


def stored_cell_is_unusable(boundary: Boundary) -> bool:
    """The fcc Σ3 (110) tilt: its stored cell relaxes into a false minimum, so it has no cleavage pair."""
    plane = sorted(map(abs, boundary.gb_plane))
    kind = (boundary.prototype, boundary.sigma, boundary.type, plane)
    return boundary.cells_file is not None and kind == ("fcc", 3, "tilt", [0, 1, 1])
