"""CHGNet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import chgnet
import torch
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from chgnet.model.model import CHGNet

from grainbench.core.engine import Answer
from grainbench.core.potential import ModelSpec
from grainbench.runtime.adapters.chgnet_forward import site_energies
from grainbench.runtime.adapters.chgnet_graph import Graph, distinct_terms, graph_of, terms_of
from grainbench.runtime.batching import BatchedModel, split_answers
from grainbench.runtime.model import Model, torch_device


def load(spec: ModelSpec) -> Model:
    device, warning = torch_device(spec.device)
    if spec.path:
        network, weights = CHGNet.from_file(spec.path, **spec.kwargs), Path(spec.path)
    else:
        network = CHGNet.load(model_name=spec.checkpoint, use_device=device, verbose=False)
        (weights,) = (Path(chgnet.__file__).parent / "pretrained" / str(spec.checkpoint)).glob("*.pth.tar")
    network.to(device).eval().requires_grad_(False)
    if not network.mlp_first:
        raise ValueError("this CHGNet has no energy per atom (mlp_first is off); use the ase adapter")
    return _Chgnet(_Calculator(network, device), device, weights, warning=warning)


class _Chgnet(BatchedModel):
    atoms_per_cpu_batch = 256  # a scan's cells share many of their terms

    def batch_energies(self, structures: Sequence[Atoms]) -> list[float]:
        with torch.inference_mode():
            energies: list[float] = self.calculator.forward(structures)[0].tolist()
        return energies

    def batch_derivatives(self, structures: Sequence[Atoms]) -> list[Answer]:
        return self.calculator.derivatives(structures)


class _Calculator(Calculator):
    """Gives CHGNetCalculator's numbers, with forces and stress from one backward pass."""

    implemented_properties = ["energy", "free_energy", "forces", "stress"]  # noqa: RUF012

    def __init__(self, network: Any, device: str) -> None:
        super().__init__()
        self.network, self.device = network, device

    def forward(self, structures: Sequence[Atoms]) -> tuple[Any, Graph]:
        graph = graph_of(structures, self.network, self.device)
        graph.vectors.requires_grad_(torch.is_grad_enabled())
        dtype = self.network.bond_embedding.weight.dtype
        if self.device != "cpu":
            energies = site_energies(self.network, terms_of(graph, dtype))
        else:
            terms, places = distinct_terms(graph, dtype)
            energies = site_energies(self.network, terms)[places]
        energies = energies.double()  # summed in float64, to keep the precision
        if self.network.composition_model is not None:
            energies = energies + self.network.composition_model.fc.weight[0, graph.numbers - 1]
        return energies.new_zeros(len(structures)).index_add_(0, graph.cell_of_atom, energies), graph

    def calculate(self, atoms: Any = None, properties: Any = None, system_changes: Any = all_changes) -> None:
        super().calculate(atoms, properties, system_changes)
        (answer,) = self.derivatives([atoms])
        self.results = answer._asdict() | {"free_energy": answer.energy}

    def derivatives(self, structures: Sequence[Atoms]) -> list[Answer]:
        energy, graph = self.forward(structures)
        # Saturated gates give gradients under 1e-38, on which some CPUs are very slow.
        torch.set_flush_denormal(True)
        try:
            pulls = torch.autograd.grad(energy.sum(), graph.vectors)[0]
        finally:
            torch.set_flush_denormal(False)
        forces = pulls.new_zeros(len(graph.numbers), 3).index_add_(0, graph.ends[0], pulls)
        forces.index_add_(0, graph.ends[1], -pulls)
        by_bond = graph.vectors.detach()[:, :, None] * pulls[:, None]
        virials = pulls.new_zeros(len(structures), 3, 3).index_add_(
            0, graph.cell_of_atom[graph.ends[0]], by_bond
        )
        volumes = pulls.new_tensor([atoms.get_volume() for atoms in structures])
        return split_answers(
            structures, energy, forces, (virials + virials.mT) / (2 * volumes[:, None, None])
        )
