"""A model's batched answers beside its stock calculator's. Run it in the model's own environment."""

import json
import sys

import numpy as np
from ase.build import bulk

from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, load_model


def cells():
    mixed = [bulk("Cu", a=3.6, cubic=True) * (1, 1, count) for count in (1, 3, 2, 1, 4)]
    for seed, atoms in enumerate(mixed):
        atoms.rattle(0.1, seed=seed)
    return mixed


def batch_differences(model):
    """The largest error of batched answers, and the sizes of the batches tried when memory is short."""
    single = [model.calculator.get_potential_energy(atoms) for atoms in cells()]
    evaluate, sizes = model.batch_energies, []

    def with_little_memory(structures):
        sizes.append(sum(map(len, structures)))
        if sizes[-1] > 20:
            raise RuntimeError("CUDA out of memory")
        return evaluate(structures)

    model.atoms_per_batch = 1000
    together = model.energies(cells())
    model.batch_energies = with_little_memory
    errors = [np.array([together, model.energies(cells())]) - single]
    model.atoms_per_batch = 1000
    for batched, stock in zip(model.derivatives(cells()), Model.derivatives(model, cells()), strict=True):
        errors += [np.subtract(*both) for both in zip(batched, stock, strict=True)]
    return float(max(np.abs(error).max() for error in errors)), sizes


def size_error(model):
    """How far the energy per atom of a large crystal is from a small one's."""
    small = bulk("Cu", a=3.6, cubic=True)
    large = small * (3, 3, 6)
    (of_small,), (of_large,) = model.energies([small]), model.energies([large])
    return abs(of_large / len(large) - of_small / len(small))


if __name__ == "__main__":
    model = load_model(ModelSpec(**json.loads(sys.argv[1])))
    print(json.dumps([size_error(model), *batch_differences(model)]))
