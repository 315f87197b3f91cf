"""MatterSim."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mattersim.forcefield.potential import MatterSimCalculator, Potential
from mattersim.utils.download_utils import download_checkpoint

from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, check_head, torch_device, weights_of

NAMES = ("mattersim-v1.0.0-1M", "mattersim-v1.0.0-5M")


def load(spec: ModelSpec) -> Model:
    check_head(spec.head, [])
    weights = weights_of(spec, "MatterSim", NAMES, _fetch)
    device, warning = torch_device(spec.device)
    potential = Potential.from_checkpoint(str(weights), device=device, load_training_state=False)
    dtype = spec.dtype or "float32"
    # The default graph holds positions in float32, whatever the model's precision.
    calculator = MatterSimCalculator(potential, device=device, dtype=dtype, direct_graph=dtype == "float64")
    return Model(calculator, device, weights, warning=warning)


def _fetch(checkpoint: str) -> Path:
    name = f"{checkpoint}.pth"
    weights = Path.home() / ".local" / "mattersim" / "pretrained_models" / name
    if not weights.exists():
        weights.parent.mkdir(parents=True, exist_ok=True)
        # MatterSim writes in place, so an interrupted download would stay in its cache.
        with TemporaryDirectory(dir=weights.parent) as folder:
            download_checkpoint(name, save_folder=folder)
            Path(folder, name).replace(weights)
    return weights
