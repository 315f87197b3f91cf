"""The same cells and the same model, under grainbench's optimiser, ASE's and TorchSim's.

    python benchmarks/rivals.py CONFIG [OPTIMISER ...]

The cells are the `zero` builds and the cleaved cells of the config's first potential. All relax at fixed
cell, since TorchSim cannot free the normal alone. Each optimiser has its default settings, and stops at
the method's fmax or step cap. TorchSim needs Python 3.12 and `pip install torch-sim-atomistic`.
"""

import os
import sys
import time
import warnings
from functools import partial
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
from ase.calculators.calculator import Calculator
from ase.optimize import BFGS
from ase.optimize.precon import PreconLBFGS

from grainbench.campaign.planning.from_config import make_plan
from grainbench.core.engine import Relaxation
from grainbench.core.results import decode
from grainbench.core.study import MemoryLedger, Study
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import load_model
from grainbench.runtime.requests import Relax


class Counted(Calculator):
    """Every optimiser reaches the model through `derivatives`, so all pay the same for a call."""

    implemented_properties = ("energy", "free_energy", "forces")

    def __init__(self, model):
        super().__init__()
        self.atom_calls, self.uncounted, self.model = 0, model.derivatives, model
        model.derivatives = self.derivatives

    def derivatives(self, structures, with_stress=False):
        self.atom_calls += sum(map(len, structures))
        return self.uncounted(structures, with_stress)

    def calculate(self, atoms, properties, system_changes):
        super().calculate(atoms, properties, system_changes)
        (answer,) = self.derivatives([atoms])
        self.results = {"energy": answer.energy, "free_energy": answer.energy, "forces": answer.forces}


def ours(cells, counted, method, together):
    engine = LocalEngine(counted.model)
    how = Relaxation("bfgs", "fixed", method.fmax, method.max_steps, "preconditioned")
    if not together:
        return [decode(engine.relax(atoms, how).structure) for atoms in cells]
    ended = engine.advance({number: Relax([atoms], how) for number, atoms in enumerate(cells)})
    while len(ended) < len(cells):
        ended |= engine.advance({})
    return [decode(ended[number].structure) for number in range(len(cells))]


def with_ase(optimiser, cells, counted, method):
    relaxed = [atoms.copy() for atoms in cells]
    for atoms in relaxed:
        atoms.calc = counted
        try:
            optimiser(atoms, logfile=None).run(method.fmax, method.max_steps)
        except RuntimeError as error:  # its line search gave up; the cell is then counted as unconverged
            print(error, file=sys.stderr)
    return relaxed


def with_torchsim(optimiser, cells, counted, method):
    import torch
    import torch_sim
    from torch_sim.models.interface import ModelInterface

    class Shared(ModelInterface):
        def __init__(self):
            super().__init__()
            self._device, self._dtype = torch.device(counted.model.device), torch.float64
            self._compute_stress, self._compute_forces = False, True
            self._memory_scales_with = "n_atoms"

        def forward(self, state, **unused):
            answers = counted.derivatives(state.to_atoms())
            energies, forces = [a.energy for a in answers], np.concatenate([a.forces for a in answers])
            return {
                "energy": state.positions.new_tensor(energies),
                "forces": state.positions.new_tensor(forces),
            }

    shared, room = Shared(), max(getattr(counted.model, "atoms_per_batch", 0), *map(len, cells))
    final = torch_sim.optimize(
        cells,
        shared,
        optimizer=torch_sim.Optimizer[optimiser],
        convergence_fn=torch_sim.generate_force_convergence_fn(method.fmax),
        max_steps=method.max_steps,
        steps_between_swaps=1,  # by default it looks only every five steps, and wastes two on average
        autobatcher=torch_sim.InFlightAutoBatcher(
            shared, memory_scales_with="n_atoms", max_memory_scaler=room
        ),
    )
    return final.to_atoms()


OPTIMISERS = {
    "single": partial(ours, together=False),
    "together": partial(ours, together=True),
    "ase-bfgs": partial(with_ase, BFGS),
    # By default it drops its preconditioner under 100 atoms.
    "ase-precon": partial(with_ase, partial(PreconLBFGS, precon="Exp")),
    **{f"torchsim-{name}": partial(with_torchsim, name) for name in ("lbfgs", "bfgs", "fire")},
}


def main(config, names):
    warnings.simplefilter("ignore")
    plan = make_plan(config)
    potential = plan.potentials[0]
    model = load_model(potential.spec)
    study = Study(LocalEngine(model), MemoryLedger(), plan.method)
    tasks = [
        t for t in plan.tasks if t.kind in ("zero", "cleaved") and not potential.lacks(t.subject.elements)
    ]
    cells = [task.stage.start(task, study) for task in tasks]
    print(f"{potential.name} on {model.device}: {len(cells)} cells, {sum(map(len, cells)):,} atoms")
    for warming in (cells, cells, *([atoms] for atoms in cells[:8])):
        model.derivatives(warming)
    counted, first = Counted(model), None
    for name in names or OPTIMISERS:
        counted.atom_calls, started = 0, time.perf_counter()
        relaxed = OPTIMISERS[name](cells, counted, plan.method)
        seconds = time.perf_counter() - started
        answers = counted.uncounted(relaxed)
        converged = sum(np.linalg.norm(a.forces, axis=1).max() < 1.01 * plan.method.fmax for a in answers)
        per_area = np.array(
            [a.energy / (2 * one.cell.area(2)) for a, one in zip(answers, cells, strict=True)]
        )
        first = per_area if first is None else first
        alike = int((abs(per_area - first) * 16.02176565 < 0.002).sum())
        print(
            f"{name}: {seconds:.1f} s, {counted.atom_calls:,} atoms × calls; "
            f"{converged} converged, {alike} within 0.002 J/m² of the first",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
