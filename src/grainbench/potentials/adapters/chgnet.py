"""CHGNet."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import chgnet
import torch
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from ase.stress import full_3x3_to_voigt_6_stress
from chgnet.model.model import BatchedGraph, CHGNet
from pymatgen.core import Structure

from grainbench.potentials.batching import BatchedModel
from grainbench.potentials.model import Model, ModelSpec, torch_device


def load(spec: ModelSpec) -> Model:
    device = torch_device(spec.device)
    if spec.path:
        network, weights = CHGNet.from_file(spec.path, **spec.kwargs), Path(spec.path)
    else:
        network = CHGNet.load(model_name=spec.checkpoint, use_device=device, verbose=False)
        (weights,) = (Path(chgnet.__file__).parent / "pretrained" / str(spec.checkpoint)).glob("*.pth.tar")
    network.to(device).eval().requires_grad_(False)
    # A cleaved cell may hold a lone atom, and that is no error.
    network.graph_converter.set_isolated_atom_response("ignore")
    return _Chgnet(_Calculator(network, device), device, weights)


class _Chgnet(BatchedModel):
    def batch_energies(self, structures: Sequence[Atoms]) -> list[float]:
        with torch.no_grad():
            energies: list[float] = self.calculator.forward(structures, strained=False)[0].tolist()
        return energies


class _Calculator(Calculator):
    """Gives CHGNetCalculator's numbers from one backward pass.

    That one makes a pass for the forces and another for the stress, and keeps both ready for training.
    """

    implemented_properties = ["energy", "free_energy", "forces", "stress"]  # noqa: RUF012

    def __init__(self, network: Any, device: str) -> None:
        super().__init__()
        self.network, self.device = network, device

    def forward(self, structures: Sequence[Atoms], strained: bool) -> tuple[Any, Any]:
        network = self.network
        graphs = [
            network.graph_converter(
                Structure(atoms.cell.array, atoms.numbers.tolist(), atoms.get_scaled_positions())
            ).to(self.device)
            for atoms in structures
        ]
        batch = BatchedGraph.from_graphs(
            graphs, network.bond_basis_expansion, network.angle_basis_expansion, compute_stress=strained
        )
        # The sum and the product are taken in float64, where they lose nothing.
        energies = network._compute(batch)["e"].double()
        if network.composition_model is not None:
            energies = energies + network.composition_model(graphs).double()
        if network.is_intensive:
            energies = energies * energies.new_tensor([len(atoms) for atoms in structures])
        return energies, batch

    def calculate(self, atoms: Any = None, properties: Any = None, system_changes: Any = all_changes) -> None:
        super().calculate(atoms, properties, system_changes)
        energy, batch = self.forward([atoms], strained=True)
        by_position, by_strain = torch.autograd.grad(
            energy.sum(), [batch.atom_positions[0], batch.strains[0]]
        )
        self.results = {
            "energy": energy.item(),
            "free_energy": energy.item(),
            "forces": -by_position.double().cpu().numpy(),
            "stress": full_3x3_to_voigt_6_stress(by_strain.double().cpu().numpy()) / atoms.get_volume(),
        }
