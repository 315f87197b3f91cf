"""GRACE, on TensorFlow. `path` is a SavedModel's folder, whose precision was fixed when it was saved."""

import fcntl
import shutil
from pathlib import Path

from tensorpotential.calculator import TPCalculator, foundation_models
from tensorpotential.calculator.foundation_models import MODELS_NAME_LIST

from grainbench.core.errors import InputError
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, check_head, idle_gpu_warning, weights_of


def load(spec: ModelSpec) -> Model:
    check_head(spec.head, [])
    if spec.dtype:
        raise InputError("a GRACE model's precision is fixed when it is saved: remove `dtype`")
    device, warning = _use_device(spec.device)
    folder = weights_of(spec, "GRACE", MODELS_NAME_LIST, _fetch)
    if not (folder / "saved_model.pb").is_file():
        raise InputError(f"{folder} is not the folder of a TensorFlow SavedModel")

    calculator = TPCalculator(str(folder), pad_atoms_number=10, enable_uq_if_available=False)
    weights = folder / "variables" / "variables.data-00000-of-00001"
    elements = list(calculator.element_map)
    return Model(calculator, device, weights if weights.exists() else None, elements, warning)


def _fetch(name: str) -> Path:
    """Download atomically. GRACE unpacks in place, and takes a model as whole once one file is there."""
    cache = foundation_models.FOUNDATION_CACHE_DIR
    folder, scratch = Path(cache, name), Path(cache, f"{name}.partial")
    if _is_whole(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with Path(cache, f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_whole(folder):  # another job has fetched it meanwhile
            return folder
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        foundation_models.FOUNDATION_CACHE_DIR = str(scratch)
        try:
            fetched = Path(foundation_models.get_or_download_model(name))
            for file in folder.glob("*.npz"):  # GRACE keeps the model's weights for LAMMPS here too
                file.replace(fetched / file.name)
            shutil.rmtree(folder, ignore_errors=True)
            fetched.rename(folder)
        finally:
            foundation_models.FOUNDATION_CACHE_DIR = cache
            shutil.rmtree(scratch, ignore_errors=True)
    return folder


def _is_whole(folder: Path) -> bool:
    import tensorflow as tf

    if not (folder / "saved_model.pb").is_file():
        return False
    # GRACE writes this last. A copy made by hand or by an older version has none, and may be sound.
    if not (folder / ".grace_origin.json").is_file():
        try:
            tf.saved_model.load(str(folder))
        except Exception:  # the class depends on which file was cut short
            return False
    return True


def _use_device(requested: str) -> tuple[str, str | None]:
    import tensorflow as tf  # after tensorpotential, which has to choose the Keras version first

    gpus = tf.config.list_physical_devices("GPU")
    if requested == "cpu" or (requested == "auto" and not gpus):
        tf.config.set_visible_devices([], "GPU")
        problem = f"TensorFlow {tf.__version__} does not see it, for lack of CUDA's libraries or a driver"
        return "cpu", idle_gpu_warning(problem) if requested == "auto" else None
    kind, _, index = requested.partition(":")
    if kind not in ("auto", "cuda") or int(index or 0) >= len(gpus):
        raise OSError(f"device {requested!r} was asked for, but TensorFlow does not see it")
    tf.config.set_visible_devices(gpus[int(index or 0)], "GPU")
    return "cuda" if kind == "auto" else requested, None
