"""ASE's effective-medium theory."""

from ase.calculators.emt import EMT

from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model


def load(spec: ModelSpec) -> Model:
    return Model(EMT(**spec.kwargs))
