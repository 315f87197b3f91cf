"""CHGNet's energy from its own layers and weights, with less arithmetic than its `forward` takes.

Each of its convolutions joins the features of atoms and bonds on every bond or angle, and applies a
linear layer to the join. Applying that layer's blocks first, once per atom and bond, gives the same
sum. The last update of the angles is left out, since nothing reads it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from ase import Atoms
from matscipy.neighbours import neighbour_list
from torch import Tensor
from torch.nn.functional import linear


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


def site_energies(network: Any, graph: Graph) -> Tensor:
    """Each atom's energy, without its element's offset."""
    vectors = graph.vectors.to(network.bond_embedding.weight.dtype)
    lengths = vectors.norm(dim=1)
    radial = network.bond_basis_expansion.rbf_expansion_ag(lengths)
    atoms = network.atom_embedding(graph.numbers - 1)
    bonds, bond_weights = network.bond_embedding(radial), network.bond_weights_ag(radial)

    arm_lengths = lengths[graph.arm_bond]
    arms = vectors[graph.arm_bond] * (graph.arm_sign / arm_lengths)[:, None]
    arm_weights = network.bond_weights_bg(network.bond_basis_expansion.rbf_expansion_bg(arm_lengths))
    first, second = graph.angles
    second_weights = arm_weights.index_select(0, second)
    angles = network.angle_embedding(
        network.angle_basis_expansion(arms.index_select(0, first), arms.index_select(0, second))
    )

    *rounds, last = network.atom_conv_layers
    for index, atom_layer in enumerate(rounds):
        atoms = _convolve_atoms(atom_layer, graph, atoms, bonds, bond_weights)
        bond_layer, angle_layer = network.bond_conv_layers[index], network.angle_layers[index]
        if bond_layer is None or not len(angles):
            continue
        messages = _on_angles(bond_layer.twoBody_bond, graph, atoms, bonds, angles) * second_weights
        on_arms = torch.zeros_like(arm_weights).index_add_(0, first, messages) * arm_weights
        update = torch.zeros_like(bonds).index_add_(0, graph.arm_bond, on_arms)
        bonds = _updated(bond_layer, bonds, update, bond_layer.bond_norm)
        if angle_layer is not None and index < len(rounds) - 1:
            update = _on_angles(angle_layer.twoBody_bond, graph, atoms, bonds, angles)
            angles = _updated(angle_layer, angles, update, angle_layer.angle_norm)
    atoms = _convolve_atoms(last, graph, atoms, bonds, bond_weights)
    return network.mlp(atoms if network.readout_norm is None else network.readout_norm(atoms))[:, 0]


def _convolve_atoms(layer: Any, graph: Graph, atoms: Tensor, bonds: Tensor, weights: Tensor) -> Tensor:
    sizes = [atoms.shape[1], bonds.shape[1], atoms.shape[1]]
    both_ways = []
    for (of_centre, of_bond, of_neighbour), bias in _first_layers(layer.twoBody_atom, sizes):
        centre, bond, neighbour = linear(atoms, of_centre, bias), bonds @ of_bond.T, atoms @ of_neighbour.T
        both_ways.append(
            [
                centre.index_select(0, here).add_(neighbour.index_select(0, there)).add_(bond)
                for here, there in (graph.ends, graph.ends.flip(0))
            ]
        )
    update = torch.zeros_like(atoms)
    for here, core, gate in zip(graph.ends, *both_ways, strict=True):
        update.index_add_(0, here, _gated(layer.twoBody_atom, core, gate) * weights)
    return _updated(layer, atoms, update, layer.atom_norm)


def _on_angles(mlp: Any, graph: Graph, atoms: Tensor, bonds: Tensor, angles: Tensor) -> Tensor:
    arms, centres = bonds.index_select(0, graph.arm_bond), atoms.index_select(0, graph.arm_atom)
    sizes = [bonds.shape[1], bonds.shape[1], angles.shape[1], atoms.shape[1]]
    first, second = graph.angles
    core, gate = (
        linear(arms, of_first, bias)
        .addmm_(centres, of_centre.T)
        .index_select(0, first)
        .add_(linear(arms, of_second).index_select(0, second))
        .addmm_(angles, of_angle.T)
        for (of_first, of_second, of_angle, of_centre), bias in _first_layers(mlp, sizes)
    )
    return _gated(mlp, core, gate)


def _split(branch: Any) -> tuple[Any, list[Any]]:
    first, *rest = (layer for layer in branch.layers if not isinstance(layer, torch.nn.Dropout))
    return first, rest


def _first_layers(mlp: Any, sizes: list[int]) -> list[tuple[Any, Tensor]]:
    """For the core and the gate: the first layer's weights, a block per input, and its bias."""
    layers = (_split(branch)[0] for branch in (mlp.mlp_core, mlp.mlp_gate))
    return [(layer.weight.split(sizes, dim=1), layer.bias) for layer in layers]


def _gated(mlp: Any, core: Tensor, gate: Tensor) -> Tensor:
    """The rest of a gated MLP, after its first layers."""
    for core_layer, gate_layer in zip(_split(mlp.mlp_core)[1], _split(mlp.mlp_gate)[1], strict=True):
        core, gate = core_layer(core), gate_layer(gate)
    if mlp.norm is not None:
        core, gate = mlp.bn1(core), mlp.bn2(gate)
    return mlp.activation(core) * gate.sigmoid_()


def _updated(layer: Any, features: Tensor, update: Tensor, norm: Any) -> Tensor:
    if getattr(layer, "use_mlp_out", False):
        update = layer.mlp_out(update)
    if layer.resnet:
        update = update + features
    return update if norm is None else norm(update)
