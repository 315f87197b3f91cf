"""SevenNet. A multi-fidelity model's `modal` is its head."""

from collections.abc import Sequence
from typing import Any

import sevenn._keys as keys
import torch
from ase import Atoms
from ase.data import chemical_symbols
from e3nn.o3 import TensorProduct
from sevenn.atom_graph_data import AtomGraphData
from sevenn.calculator import SevenNetCalculator
from sevenn.nn.convolution import IrrepsConvolution
from sevenn.train.dataload import unlabeled_atoms_to_graph
from sevenn.util import get_available_pretrained_models, load_checkpoint, pretrained_name_to_path
from torch_geometric.data import Batch

from grainbench.core.engine import Answer
from grainbench.core.errors import InputError, unknown
from grainbench.core.potential import ModelSpec
from grainbench.runtime.adapters.sevennet_forward import Convolver
from grainbench.runtime.batching import BatchedModel, split_answers, totals
from grainbench.runtime.model import Model, torch_device, weights_of

_AS_VOIGT = [0, 1, 2, 4, 5, 3]


def load(spec: ModelSpec) -> Model:
    if spec.dtype not in (None, "float32"):
        raise InputError("SevenNet runs in float32 only")
    weights = weights_of(spec, "SevenNet", get_available_pretrained_models(), pretrained_name_to_path)

    # SevenNet itself only warns when it ignores a head.
    heads = list(load_checkpoint(weights).config.get("_modal_map") or ())
    if spec.head not in (heads or [None]):
        problem = unknown("head", spec.head, heads) if spec.head else "`head` is needed"
        raise InputError(f"{problem} (this model's heads: {', '.join(heads) or 'none'})")

    device, warning = torch_device(spec.device)
    calculator = SevenNetCalculator(weights, device=device, modal=spec.head)
    elements = [chemical_symbols[z] for z in sorted(calculator.type_map)]
    # The weights are not being fitted, so they need no gradients.
    calculator.model.requires_grad_(False)
    return _SevenNet(calculator, device, weights, elements, warning)


class _SevenNet(BatchedModel):
    def batch_energies(self, structures: Sequence[Atoms]) -> list[float]:
        with torch.no_grad():
            data = self._forward(structures, skipped="force_output")
        return list(totals(structures, data[keys.ATOMIC_ENERGY]).tolist())

    def batch_derivatives(self, structures: Sequence[Atoms]) -> list[Answer]:
        data = self._forward(structures)
        stresses = -data[keys.PRED_STRESS][:, _AS_VOIGT]
        energies = totals(structures, data[keys.ATOMIC_ENERGY])
        return split_answers(structures, energies, data[keys.PRED_FORCE], stresses)

    def _forward(self, structures: Sequence[Atoms], skipped: str = "") -> Any:
        calculator, network = self.calculator, self.calculator.model
        graphs = []
        for atoms in structures:
            calculator.set_atoms(atoms)  # raises for an element that the model does not know
            graphs.append(AtomGraphData.from_numpy_dict(unlabeled_atoms_to_graph(atoms, calculator.cutoff)))
            if calculator.modal:
                graphs[-1][keys.DATA_MODALITY] = calculator.modal
        network.set_is_batch_data(True)
        try:
            data = Batch.from_data_list(graphs).to(self.device)
            network._preprocess(data)
            convolver = None
            for name, layer in network.named_children():
                # With one of SevenNet's accelerators on, its convolutions are of other classes.
                if isinstance(layer, IrrepsConvolution) and type(layer.convolution) is TensorProduct:
                    features = data[layer.key_x]
                    convolver = convolver or Convolver(
                        data[keys.EDGE_IDX], data[keys.EDGE_EMBEDDING], data[keys.EDGE_ATTR], len(features)
                    )
                    data[layer.key_x] = convolver.convolve(layer, features)
                elif name != skipped:
                    data = layer(data)
        finally:
            network.set_is_batch_data(False)
        return data
