"""SevenNet. A multi-fidelity model's `modal` is its head."""

from pathlib import Path

from ase.data import chemical_symbols
from sevenn.calculator import SevenNetCalculator
from sevenn.util import get_available_pretrained_models, load_checkpoint, pretrained_name_to_path

from grainbench.core.errors import InputError, unknown
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, torch_device


def load(spec: ModelSpec) -> Model:
    if spec.dtype not in (None, "float32"):
        raise InputError("SevenNet runs in float32 only")
    if spec.path:
        weights = Path(spec.directory, spec.path).resolve(strict=True)
    elif spec.checkpoint in get_available_pretrained_models():
        weights = Path(pretrained_name_to_path(spec.checkpoint))
    else:
        raise InputError(unknown("SevenNet checkpoint", spec.checkpoint, get_available_pretrained_models()))

    # SevenNet itself only warns when it ignores a head.
    heads = list(load_checkpoint(weights).config.get("_modal_map") or ())
    if spec.head not in (heads or [None]):
        problem = unknown("head", spec.head, heads) if spec.head else "`head` is needed"
        raise InputError(f"{problem} (this model's heads: {', '.join(heads) or 'none'})")

    device, warning = torch_device(spec.device)
    calculator = SevenNetCalculator(weights, device=device, modal=spec.head)
    elements = [chemical_symbols[z] for z in sorted(calculator.type_map)]
    return Model(calculator, device, weights, elements, warning)
