"""ASE's effective-medium theory."""

from ase.calculators.emt import EMT

from grainbench.potentials.model import Model, ModelSpec


def load(spec: ModelSpec) -> Model:
    return Model(EMT(**spec.kwargs))
