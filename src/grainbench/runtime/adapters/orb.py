"""Orb's conservative models. A file of the user's needs `kwargs: {base: <the checkpoint it came from>}`."""

import inspect
from pathlib import Path

from cached_path import cached_path, find_latest_cached
from orb_models.forcefield.inference.calculator import ORBCalculator
from orb_models.forcefield.pretrained import ORB_PRETRAINED_MODELS

from grainbench.core.errors import InputError, unknown
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, check_head, torch_device

# The others predict forces directly, or are for molecules and give no stress.
NAMES = [name for name in ORB_PRETRAINED_MODELS if "conservative" in name and name.endswith(("omat", "mpa"))]


def load(spec: ModelSpec) -> Model:
    check_head(spec.head, [])
    # The file does not record its neighbour limit, and the wrong one would load without complaint.
    name = spec.kwargs.get("base") if spec.path else spec.checkpoint
    if name is None:
        raise InputError(f"an Orb file needs `kwargs: {{base: ...}}`, one of {', '.join(NAMES)}")
    if name not in NAMES:
        raise InputError(unknown("conservative Orb checkpoint", name, NAMES))

    build = ORB_PRETRAINED_MODELS[name]
    if spec.path:
        weights = Path(spec.directory, spec.path).resolve(strict=True)
    else:
        url = inspect.signature(build).parameters["weights_path"].default
        # `cached_path` asks the server even when it has the file.
        weights = Path(find_latest_cached(url) or cached_path(url))

    device, warning = torch_device(spec.device)
    # Orb's defaults are TF32 products on a GPU, and a compilation that needs a C++ compiler.
    precision = "float64" if spec.dtype == "float64" else "float32-highest"
    network, featuriser = build(weights_path=str(weights), device=device, precision=precision, compile=False)
    return Model(ORBCalculator(network, featuriser, device=device), device, weights, warning=warning)
