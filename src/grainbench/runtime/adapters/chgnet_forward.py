"""CHGNet's energy from its own layers and weights, with less arithmetic than CHGNet's `forward`.

Each convolution concatenates the features of atoms and bonds on every bond or angle, and applies a
linear layer to the result. Applying that layer's blocks first, once per atom and bond, gives the same
sum. The last update of the angles is left out, since nothing reads it.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from grainbench.runtime.adapters.chgnet_graph import Terms


def site_energies(network: Any, terms: Terms) -> Tensor:
    """Each atom's energy, without its element's offset."""
    radial = network.bond_basis_expansion.rbf_expansion_ag(terms.lengths)
    atoms = network.atom_embedding(terms.numbers - 1)
    bonds, weights = network.bond_embedding(radial), network.bond_weights_ag(radial)
    end_weights = [weights] * 2 if terms.end_shares is None else list(weights * terms.end_shares)

    arm_lengths = terms.lengths[terms.arm_bond]
    arm_weights = network.bond_weights_bg(network.bond_basis_expansion.rbf_expansion_bg(arm_lengths))
    first, second = terms.angles
    second_weights = arm_weights.index_select(0, second)
    if terms.angle_shares is not None:
        second_weights *= terms.angle_shares
    cosines = terms.cosines[:, None]  # the encoder takes the dot product of its two arguments
    angles = network.angle_embedding(network.angle_basis_expansion(cosines, torch.ones_like(cosines)))

    *rounds, last = network.atom_conv_layers
    for index, atom_layer in enumerate(rounds):
        atoms = _convolve_atoms(atom_layer, terms, atoms, bonds, end_weights)
        bond_layer, angle_layer = network.bond_conv_layers[index], network.angle_layers[index]
        if bond_layer is None or not len(angles):
            continue
        messages = _on_angles(bond_layer.twoBody_bond, terms, atoms, bonds, angles) * second_weights
        on_arms = torch.zeros_like(arm_weights).index_add_(0, first, messages) * arm_weights
        update = torch.zeros_like(bonds).index_add_(0, terms.arm_bond, on_arms)
        # CHGNet skips this update for a cell with no angle. The update may have a bias, so that matters.
        updated = _updated(bond_layer, bonds, update, bond_layer.bond_norm)
        bonds = torch.where(terms.in_angled_cell[:, None], updated, bonds)
        if angle_layer is not None and index < len(rounds) - 1:
            update = _on_angles(angle_layer.twoBody_bond, terms, atoms, bonds, angles)
            angles = _updated(angle_layer, angles, update, angle_layer.angle_norm)
    atoms = _convolve_atoms(last, terms, atoms, bonds, end_weights)
    return network.mlp(atoms if network.readout_norm is None else network.readout_norm(atoms))[:, 0]


def _convolve_atoms(layer: Any, terms: Terms, atoms: Tensor, bonds: Tensor, weights: list[Tensor]) -> Tensor:
    sizes = [atoms.shape[1], bonds.shape[1], atoms.shape[1]]
    both_ways = []
    for (of_centre, of_bond, of_neighbour), bias in _first_layers(layer.twoBody_atom, sizes):
        centre, bond, neighbour = linear(atoms, of_centre, bias), bonds @ of_bond.T, atoms @ of_neighbour.T
        both_ways.append(
            [
                centre.index_select(0, here).add_(neighbour.index_select(0, there)).add_(bond)
                for here, there in (terms.ends, terms.ends.flip(0))
            ]
        )
    update = torch.zeros_like(atoms)
    for here, weight, core, gate in zip(terms.ends, weights, *both_ways, strict=True):
        update.index_add_(0, here, _gated(layer.twoBody_atom, core, gate) * weight)
    return _updated(layer, atoms, update, layer.atom_norm)


def _on_angles(mlp: Any, terms: Terms, atoms: Tensor, bonds: Tensor, angles: Tensor) -> Tensor:
    arms, centres = bonds.index_select(0, terms.arm_bond), atoms.index_select(0, terms.arm_atom)
    sizes = [bonds.shape[1], bonds.shape[1], angles.shape[1], atoms.shape[1]]
    first, second = terms.angles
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
