"""fairchem's UMA and eSEN. A task is a head. The named weights are gated: log in to Hugging Face first."""

from fairchem.core import FAIRChemCalculator
from fairchem.core.calculate.pretrained_mlip import available_models, pretrained_checkpoint_path_from_name
from fairchem.core.units.mlip_unit import InferenceSettings, load_predict_unit

from grainbench.core.errors import InputError
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, check_head, torch_device, weights_of


def load(spec: ModelSpec) -> Model:
    device, warning = torch_device(spec.device)
    if device not in ("cpu", "cuda"):
        raise InputError("fairchem takes the device `cpu` or `cuda`; choose a GPU with CUDA_VISIBLE_DEVICES")
    weights = weights_of(spec, "fairchem", available_models, pretrained_checkpoint_path_from_name)

    # The package's default lowers the precision on a GPU, and specialises to the first composition.
    settings = InferenceSettings(
        tf32=False, merge_mole=False, compile=False, base_precision_dtype=spec.dtype or "float32"
    )
    predictor = load_predict_unit(str(weights), settings, device=device)
    regress = predictor.model.module.backbone.regress_config
    if regress.direct_forces or regress.direct_stress:
        raise InputError(f"{weights.name} predicts forces or stress directly, not as its energy's gradient")

    check_head(spec.head, list(predictor.dataset_to_tasks))
    return Model(FAIRChemCalculator(predictor, task_name=spec.head), device, weights, warning=warning)
