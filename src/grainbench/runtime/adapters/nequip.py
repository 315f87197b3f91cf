"""NequIP and Allegro, uncompiled: a package (.nequip.zip), a checkpoint (.ckpt) or a published model's id."""

import json
from pathlib import Path

from nequip.integrations.ase import NequIPCalculator
from nequip.model.saved_models.load_utils import _get_model_file_path
from nequip.utils.model_cache import get_cache_dir, get_cached_model

from grainbench.core.errors import InputError
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, check_head, torch_device


def load(spec: ModelSpec) -> Model:
    check_head(spec.head, [])
    if spec.dtype:
        raise InputError("a NequIP model's precision is fixed when it is trained: remove `dtype`")
    # Not resolved: NequIP tells the format from the name, which a link's target may not share.
    weights = Path(spec.directory, spec.path).absolute() if spec.path else _fetch(str(spec.checkpoint))
    if not weights.name.endswith((".nequip.zip", ".ckpt")):
        raise InputError(f"{weights} is neither a NequIP package (.nequip.zip) nor a checkpoint (.ckpt)")

    device, warning = torch_device(spec.device)
    calculator = NequIPCalculator._from_saved_model(weights, device, chemical_species_to_atom_type_map=True)
    return Model(calculator, device, weights, list(calculator.model.type_names), warning)


def _fetch(model_id: str) -> Path:
    # NequIP asks its server for the address before it looks in its cache, which fails offline.
    for record in sorted(get_cache_dir().glob("*.metadata.json")):
        try:
            cached = json.loads(record.read_text())
        except ValueError:
            continue
        if cached["model_id"] == model_id and (path := get_cached_model(model_id, cached["download_url"])):
            return Path(path)
    with _get_model_file_path(f"nequip.net:{model_id}") as path:
        return Path(path)
