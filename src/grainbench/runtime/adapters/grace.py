"""GRACE, on TensorFlow. `path` is a SavedModel's folder, whose precision was fixed when it was saved."""

from pathlib import Path

from tensorpotential.calculator import TPCalculator
from tensorpotential.calculator.foundation_models import MODELS_NAME_LIST, get_or_download_model

from grainbench.core.errors import InputError, unknown
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model


def load(spec: ModelSpec) -> Model:
    if spec.head:
        raise InputError(f"{unknown('head', spec.head, [])} (this model's heads: none)")
    if spec.dtype:
        raise InputError("a GRACE model's precision is fixed when it is saved: remove `dtype`")
    if spec.path:
        folder = Path(spec.directory, spec.path).resolve(strict=True)
    elif spec.checkpoint in MODELS_NAME_LIST:
        folder = Path(get_or_download_model(spec.checkpoint))
    else:
        raise InputError(unknown("GRACE checkpoint", spec.checkpoint, MODELS_NAME_LIST))
    if not (folder / "saved_model.pb").is_file():
        raise InputError(f"{folder} is not the folder of a TensorFlow SavedModel")

    device = _use_device(spec.device)
    calculator = TPCalculator(str(folder), pad_atoms_number=10, enable_uq_if_available=False)
    weights = folder / "variables" / "variables.data-00000-of-00001"
    return Model(calculator, device, weights if weights.exists() else None, list(calculator.element_map))


def _use_device(requested: str) -> str:
    import tensorflow as tf  # after tensorpotential, which has to choose the Keras version first

    gpus = tf.config.list_physical_devices("GPU")
    if requested == "cpu" or (requested == "auto" and not gpus):
        tf.config.set_visible_devices([], "GPU")
        return "cpu"
    kind, _, index = requested.partition(":")
    if kind not in ("auto", "cuda") or int(index or 0) >= len(gpus):
        raise OSError(f"device {requested!r} was asked for, but TensorFlow does not see it")
    tf.config.set_visible_devices(gpus[int(index or 0)], "GPU")
    return "cuda" if kind == "auto" else requested
