"""Measure, rotate and strain cells whose first two vectors span a plane of interest."""

from collections.abc import Iterator

import numpy as np
from ase import Atoms
from ase.geometry import minkowski_reduce


def plane_area(atoms: Atoms) -> float:
    return float(np.linalg.norm(np.cross(atoms.cell[0], atoms.cell[1])))


def height(atoms: Atoms) -> float:
    """The cell's extent along the normal. This is not the length of c, which may be far off the normal."""
    return float(atoms.get_volume() / plane_area(atoms))


def upright(atoms: Atoms) -> Atoms:
    """The same structure, rotated so that the normal is +z, in a reduced right-handed cell.

    The first two vectors become the shortest in the plane. Atoms keep their order and their
    fractional height, and are not wrapped.
    """
    cell, rotation = upright_frame(atoms.cell.array)
    turned = atoms.copy()
    turned.set_cell(cell)
    turned.positions = atoms.positions @ rotation
    return turned


def upright_frame(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cell of `upright`, and the rotation that takes positions into it."""
    in_plane = minkowski_reduce(vectors, pbc=[True, True, False])[0][:2]
    a, b = sorted(in_plane, key=lambda vector: round(float(np.linalg.norm(vector)), 4))
    c = vectors[2]
    if np.cross(a, b) @ c < 0:
        b = -b
    normal = np.cross(a, b) / np.linalg.norm(np.cross(a, b))
    along_a = a / np.linalg.norm(a)
    rotation = np.array([along_a, np.cross(normal, along_a), normal]).T
    cell = np.tril(np.array([a, b, c]) @ rotation)
    cell[2] -= np.round(np.linalg.solve(cell[:2, :2].T, cell[2, :2]) + 1e-6) @ cell[:2]
    return cell, rotation


def stretched(atoms: Atoms, in_plane: float, along_normal: float) -> Atoms:
    """An upright cell, scaled with its atoms."""
    scaled = atoms.copy()
    scaled.set_cell(atoms.cell.array * [in_plane, in_plane, along_normal], scale_atoms=True)
    return scaled


def with_plane_of(atoms: Atoms, ideal: Atoms) -> Atoms:
    """Strain an upright cell in its plane until its in-plane lattice is that of `ideal`."""
    own, target = atoms.cell.array[:2, :2], ideal.cell.array[:2, :2]
    # Strain can change which vectors are the shortest, so try every nearby basis of the target.
    changes = np.array(np.meshgrid(*[(-1, 0, 1)] * 4)).reshape(4, -1).T.reshape(-1, 2, 2)
    bases = changes[np.abs(np.linalg.det(changes)).round() == 1] @ target
    metrics = bases @ bases.transpose(0, 2, 1)
    nearest = metrics[np.argmin(np.linalg.norm(metrics - own @ own.T, axis=(1, 2)))]
    strain = np.eye(3)
    strain[:2, :2] = np.linalg.solve(own, np.linalg.cholesky(nearest))
    strained = atoms.copy()
    strained.set_cell(atoms.cell.array @ strain, scale_atoms=True)
    return strained


def side_view(atoms: Atoms) -> tuple[np.ndarray, float]:
    """Project along an upright cell's shortest vector: each atom's sideways position, and the period."""
    along, other = sorted(atoms.cell.array[:2], key=np.linalg.norm)
    across = np.cross([0, 0, 1], along) / np.linalg.norm(along)
    period = float(abs(other @ across))
    return atoms.positions @ across % period, period


def supercells(primitive: Atoms) -> Iterator[Atoms]:
    """The cell itself, and then ever larger ones, each with one more copy along its shortest edge."""
    repeats = np.ones(3, dtype=int)
    while True:
        yield primitive * repeats
        repeats[(repeats * primitive.cell.lengths()).round(6).argmin()] += 1
