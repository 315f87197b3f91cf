"""MACE, from a file or a foundation model's name."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from ase import Atoms
from ase.data import chemical_symbols
from mace.calculators import MACECalculator
from mace.calculators.foundations_models import download_mace_mp_checkpoint
from mace.data import AtomicData, config_from_atoms
from mace.tools.torch_geometric import Batch

from grainbench.core.engine import Answer
from grainbench.core.errors import unknown
from grainbench.core.potential import ModelSpec
from grainbench.runtime.batching import BatchedModel, split_answers, totals
from grainbench.runtime.model import Model, torch_device


def load(spec: ModelSpec) -> Model:
    device, warning = torch_device(spec.device)
    dtype = spec.dtype or "float64"
    weights = Path(spec.path) if spec.path else _fetch(str(spec.checkpoint))
    if device == "mps":  # mps has no float64, so convert before moving the network there
        network = torch.load(weights, map_location="cpu", weights_only=False).float()
    else:
        network = torch.load(weights, map_location=device, weights_only=False)
    heads = getattr(network, "heads", ["Default"])
    # MACE itself would only log a warning, and answer with its last head.
    if spec.head is not None and spec.head not in heads:
        raise ValueError(unknown("head", spec.head, heads))
    if device.startswith("cuda:"):
        torch.cuda.set_device(device)
    calculator = MACECalculator(
        models=[network], device=device.split(":")[0], default_dtype=dtype, head=spec.head, **spec.kwargs
    )
    torch.set_default_dtype(getattr(torch, dtype))
    return _Mace(calculator, device, weights, [chemical_symbols[z] for z in calculator.z_table.zs], warning)


def _fetch(name: str) -> Path:
    """Download a checkpoint, and retry once if it is cut short, since MACE keeps a partial download."""
    for _ in range(2):
        weights = Path(download_mace_mp_checkpoint(name))
        if zipfile.is_zipfile(weights):  # `torch.save` writes a zip file, and a truncated one fails this
            return weights
        weights.unlink(missing_ok=True)
    raise OSError(f"the download of MACE's {name} was cut short")


class _Mace(BatchedModel):
    def batch_energies(self, structures: Sequence[Atoms]) -> list[float]:
        if not self._is_plain:
            return Model.energies(self, structures)
        with torch.no_grad():
            energies = self._forward(structures, compute_force=False)["energy"]
        return [energy * self.calculator.energy_units_to_eV for energy in energies.tolist()]

    def batch_derivatives(self, structures: Sequence[Atoms]) -> list[Answer]:
        if not self._is_plain:
            return Model.derivatives(self, structures)
        found = self._forward(structures, compute_stress=True)
        energy, length = self.calculator.energy_units_to_eV, self.calculator.length_units_to_A
        units = {"energy": energy, "forces": energy / length, "stress": energy / length**3}
        return split_answers(structures, *(found[name] * unit for name, unit in units.items()))

    @property
    def _is_plain(self) -> bool:
        """Whether the network can be called directly, and its energy is the sum of its atoms'."""
        mace = self.calculator
        has_own_term = hasattr(mace.models[0], "embedding_readout")
        return bool(mace.model_type == "MACE" and not mace.use_compile and not has_own_term)

    def _forward(self, structures: Sequence[Atoms], **wanted: bool) -> Any:
        mace = self.calculator
        graphs = [
            AtomicData.from_config(
                config_from_atoms(atoms, head_name=mace.head), mace.z_table, mace.r_max, mace.available_heads
            )
            for atoms in structures
        ]
        found = mace.models[0](Batch.from_data_list(graphs).to(self.device).to_dict(), **wanted)
        return found | {"energy": totals(structures, found["node_energy"])}
