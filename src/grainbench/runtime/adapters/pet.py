"""PET, from a checkpoint (.ckpt) or a published model's name. A variant of the energy is a head."""

from pathlib import Path

from ase.data import chemical_symbols
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from upet.ase import UPETCalculator

from grainbench.core.errors import InputError
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, check_head, torch_device

_REPOSITORY = "lab-cosmo/upet"
_PLAIN = "default"  # the head of the energy that has no variant


def load(spec: ModelSpec) -> Model:
    weights = Path(spec.directory, spec.path) if spec.path else _fetch(f"models/{spec.checkpoint}.ckpt")
    if weights.suffix != ".ckpt":
        raise InputError(f"{weights} is no checkpoint (.ckpt); training writes one beside the exported model")

    device, warning = torch_device(spec.device)
    calculator = UPETCalculator(
        checkpoint_path=str(weights),
        device=device,
        dtype=spec.dtype or "float32",
        variants=None if spec.head in (None, _PLAIN) else {"energy": spec.head},
        uncertainty_threshold=None,
    )
    calculator.calculator.set(do_gradients_with_energy=False)  # a scan needs no forces
    capabilities = calculator.calculator.model().capabilities()
    # A fine-tuned file may keep its base model's energy as the default, beside the one that was tuned.
    if spec.path:
        outputs = [name.partition("/") for name in capabilities.outputs.keys()]  # noqa: SIM118
        check_head(spec.head, [variant or _PLAIN for quantity, _, variant in outputs if quantity == "energy"])
    elements = [chemical_symbols[z] for z in capabilities.atomic_types]
    return Model(calculator, device, weights, elements, warning)


def _fetch(name: str) -> Path:
    # Given a name, upet lists the repository first, which fails offline. And a published file can be
    # replaced, which must not happen in the middle of a campaign.
    cached = try_to_load_from_cache(_REPOSITORY, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(_REPOSITORY, name))
