"""The bonds and angles that CHGNet sums over, and their reduction to one of each equivalent set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from ase import Atoms
from matscipy.neighbours import neighbour_list
from torch import Tensor

_RESOLUTION = 1e-6  # of lengths in Å and of cosines; about that of float32
_FEW_REPEATS = 0.8  # with a larger share of distinct bonds, finding the repeats costs more than it saves
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Graph:
    """A bond is listed once. An arm is a short bond as seen from one end; an angle is two arms."""

    numbers: Tensor
    cell_of_atom: Tensor
    ends: Tensor  # 2 × bonds
    vectors: Tensor  # from the first end to the second
    arm_bond: Tensor
    arm_atom: Tensor
    arm_sign: Tensor
    angles: Tensor  # 2 × angles


def graph_of(structures: Sequence[Atoms], network: Any, device: str) -> Graph:
    cutoffs = network.graph_converter
    sizes = [len(atoms) for atoms in structures]
    all_ends, all_vectors = [], []
    for atoms, first_atom in zip(structures, np.cumsum([0, *sizes[:-1]]), strict=True):
        i, j, vectors, images = neighbour_list("ijDS", atoms, float(cutoffs.atom_graph_cutoff))
        once = (i < j) | ((i == j) & (images @ [1 << 20, 1 << 10, 1] > 0))
        all_ends.append(np.stack([i[once], j[once]]) + first_atom)
        all_vectors.append(vectors[once])
    ends, vectors = np.hstack(all_ends).astype(np.int64), np.vstack(all_vectors)

    side, arm_bond = np.nonzero(np.tile(np.linalg.norm(vectors, axis=1) < cutoffs.bond_graph_cutoff, (2, 1)))
    order = np.argsort(ends[side, arm_bond], kind="stable")
    side, arm_bond = side[order], arm_bond[order]
    arm_atom = ends[side, arm_bond]
    siblings = np.bincount(arm_atom)[arm_atom]
    first = np.repeat(np.arange(len(arm_atom)), siblings)
    rank = np.arange(len(first)) - (np.cumsum(siblings) - siblings)[first]
    second = np.searchsorted(arm_atom, arm_atom)[first] + rank
    arrays = (
        np.concatenate([atoms.numbers for atoms in structures]),
        np.repeat(np.arange(len(sizes)), sizes),
        ends,
        vectors,
        arm_bond,
        arm_atom,
        1 - 2 * side,
        np.stack([first, second])[:, first != second],
    )
    return Graph(*(torch.as_tensor(np.ascontiguousarray(array), device=device) for array in arrays))


@dataclass(frozen=True)
class Terms:
    """A graph as the network reads it. In a sum, a term stands for its share of equivalent terms."""

    numbers: Tensor
    ends: Tensor
    lengths: Tensor
    in_angled_cell: Tensor  # for each bond, whether its cell has any angle
    arm_bond: Tensor
    arm_atom: Tensor
    angles: Tensor
    cosines: Tensor
    end_shares: Tensor | None = None
    angle_shares: Tensor | None = None


def terms_of(graph: Graph, dtype: torch.dtype) -> Terms:
    vectors = graph.vectors.to(dtype)
    lengths = vectors.norm(dim=1)
    arms = vectors[graph.arm_bond] * (graph.arm_sign / lengths[graph.arm_bond])[:, None]
    cosines = (arms.index_select(0, graph.angles[0]) * arms.index_select(0, graph.angles[1])).sum(dim=1)
    has_angle = torch.zeros_like(graph.cell_of_atom, dtype=torch.bool)  # by cell, with room to spare
    has_angle[graph.cell_of_atom[graph.arm_atom[graph.angles[0]]]] = True
    angled = has_angle[graph.cell_of_atom[graph.ends[0]]]
    return Terms(
        graph.numbers, graph.ends, lengths, angled, graph.arm_bond, graph.arm_atom, graph.angles, cosines
    )


def distinct_terms(graph: Graph, dtype: torch.dtype) -> tuple[Terms, Tensor]:
    """One term from each set that no number of layers can distinguish, and each atom's index among them.

    The members of a set have the same gradient too, so each gets an equal share of the set's.
    This runs only on a CPU.
    """
    terms = terms_of(graph, torch.float64)
    if len(torch.round(terms.lengths / _RESOLUTION).unique()) > _FEW_REPEATS * len(terms.lengths):
        return terms_of(graph, dtype), torch.arange(len(graph.numbers))
    atoms, bonds, arms, angles = (_Kinds(colours) for colours in _colours(terms))
    ends = atoms.of[terms.ends[:, bonds.first]]
    arm_bond, two_arms = bonds.of[terms.arm_bond[arms.first]], arms.of[terms.angles[:, angles.first]]
    distinct = Terms(
        terms.numbers[atoms.first],
        ends,
        bonds.means(terms.lengths).to(dtype),
        terms.in_angled_cell[bonds.first],
        arm_bond,
        atoms.of[terms.arm_atom[arms.first]],
        two_arms,
        angles.means(terms.cosines).to(dtype),
        end_shares=(bonds.counts.to(dtype) / atoms.counts[ends])[..., None],
        angle_shares=(angles.counts.to(dtype) / bonds.counts[arm_bond[two_arms[0]]])[:, None],
    )
    return distinct, atoms.of


class _Kinds:
    def __init__(self, colours: np.ndarray) -> None:
        _, of, counts = np.unique(colours, return_inverse=True, return_counts=True)
        first = np.empty(len(counts), np.int64)
        first[of] = np.arange(len(of))  # any member will do, and asking for the first needs a slower sort
        self.first, self.of, self.counts = map(torch.from_numpy, (first, of, counts))

    def means(self, values: Tensor) -> Tensor:
        return values.new_zeros(len(self.counts)).index_add(0, self.of, values) / self.counts


def _colours(terms: Terms) -> tuple[np.ndarray, ...]:
    """Hashes of the atoms, bonds, arms and angles, passed along the graph until no set splits further."""
    ends, arm_bond, arm_atom = terms.ends.numpy(), terms.arm_bond.numpy(), terms.arm_atom.numpy()
    first, second = terms.angles.numpy()
    atoms, bonds, angles = (
        _mixed(np.rint(values.detach().numpy() / _RESOLUTION).astype(np.uint64))
        for values in (terms.numbers, terms.lengths, terms.cosines + 2)
    )
    bonds = _mixed(bonds, terms.in_angled_cell.numpy().astype(np.uint64))
    arms, known = bonds[arm_bond], 0
    while True:
        arms = _mixed(arms, bonds[arm_bond], atoms[arm_atom])
        angles = _mixed(angles, arms[first], arms[second])
        arms = _joined(arms, first, angles)
        bonds = _joined(_mixed(bonds, atoms[ends].sum(axis=0)), arm_bond, arms)
        atoms = _joined(_joined(atoms, arm_atom, arms), ends.ravel(), np.tile(bonds, 2))
        before, known = (
            known,
            sum(int(np.diff(np.sort(one)).astype(bool).sum()) for one in (atoms, bonds, arms)),
        )
        if known == before:
            return atoms, bonds, arms, angles


def _joined(own: np.ndarray, places: np.ndarray, incoming: np.ndarray) -> np.ndarray:
    sums = np.zeros_like(own)
    np.add.at(sums, places, incoming)
    return _mixed(own, sums)


def _mixed(*parts: np.ndarray) -> np.ndarray:
    mixed: Any = _MIXER
    for part in parts:
        mixed = (mixed ^ part) * _MIXER
        mixed ^= mixed >> np.uint64(29)
    return np.asarray(mixed)
