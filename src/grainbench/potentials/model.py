"""The one interface to every model. Runs inside the model's environment: imports only ASE."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from ase import Atoms


@dataclass(frozen=True)
class ModelSpec:
    """All that an adapter needs to load a model. It crosses to the model's process as JSON."""

    adapter: str
    checkpoint: str | None = None  # a name that the family's package knows
    path: str | None = None  # or a file of the user's
    head: str | None = None
    dtype: str | None = None
    device: str = "auto"
    factory: str | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    elements: list[str] | None = None
    directory: str = "."  # the config's folder
    weights_sha256: str | None = None  # of a registry checkpoint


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


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def load_model(spec: ModelSpec) -> Model:
    model: Model = import_module(f"grainbench.potentials.adapters.{spec.adapter}").load(spec)
    if spec.weights_sha256 and (model.weights is None or sha256_of(model.weights) != spec.weights_sha256):
        raise OSError(f"the weights at {model.weights} are not the registry's {spec.checkpoint}")
    return model
