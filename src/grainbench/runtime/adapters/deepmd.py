"""DeePMD-kit, such as DPA: a PyTorch checkpoint (.pt) or frozen model (.pth). A branch is a head."""

import os
from pathlib import Path

from deepmd.calculator import DP
from deepmd.pretrained.download import resolve_model_path
from deepmd.utils.model_branch_dict import get_model_dict

from grainbench.core.errors import InputError
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, check_head, torch_device


def load(spec: ModelSpec) -> Model:
    weights = Path(spec.directory, spec.path) if spec.path else resolve_model_path(spec.checkpoint)
    if weights.suffix not in (".pt", ".pth"):
        raise InputError(f"{weights} is neither a checkpoint (.pt) nor a frozen PyTorch model (.pth)")

    device, warning = torch_device(spec.device)
    # DeePMD reads its device only from these variables, when it loads its first model. The last two
    # would otherwise lower the precision without changing the fingerprint.
    kind, _, index = device.partition(":")
    os.environ.update(DEVICE=kind, LOCAL_RANK=index or "0", DP_TF32_INFER="0", DP_AMP_INFER="0")
    try:
        calculator = DP(weights, head=spec.head)
    except AssertionError as error:  # DeePMD's way of refusing a head
        raise InputError(str(error)) from None
    # DeePMD ignores a head if the model has none, and may pick one when none is given.
    check_head(spec.head, list(get_model_dict(calculator.dp.get_model_def_script().get("model_dict", {}))[0]))
    return Model(calculator, device, weights, list(calculator.type_dict), warning)
