"""The one interface to every model."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from ase import Atoms

from grainbench.core.hashing import sha256_of
from grainbench.core.potential import ModelSpec


class Model:
    """An ASE calculator, and what is known about it."""

    def __init__(
        self,
        calculator: Any,
        device: str = "cpu",
        weights: Path | None = None,
        elements: Sequence[str] | None = None,
    ) -> None:
        self.calculator = calculator
        self.device = device
        self.weights = weights
        self.elements = elements  # as the loaded model states them, where it does

    def energies(self, structures: Sequence[Atoms]) -> list[float]:
        """Total energies in eV. Adapters override this to skip the forces, and to batch."""
        return [float(self.calculator.get_potential_energy(atoms)) for atoms in structures]


def torch_device(requested: str) -> str:
    import torch

    if requested == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if requested.startswith("cuda") and not torch.cuda.is_available():
        raise OSError(f"device {requested!r} was asked for, but PyTorch sees no CUDA device")
    return requested


def load_model(spec: ModelSpec) -> Model:
    model: Model = import_module(f"grainbench.runtime.adapters.{spec.adapter}").load(spec)
    if spec.weights_sha256 and (model.weights is None or sha256_of(model.weights) != spec.weights_sha256):
        raise OSError(f"the weights at {model.weights} are not the registry's {spec.checkpoint}")
    return model
