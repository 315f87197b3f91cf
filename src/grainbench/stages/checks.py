"""The model's checks, measured once per crystal before any result relies on them."""

from collections.abc import Iterator
from dataclasses import dataclass

from ase.data import atomic_numbers

from grainbench.core.boundary import AnyCrystal, Parent
from grainbench.core.method import Method
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.results import Failed, Failure, Result
from grainbench.core.stage import Cost, Stage, Task, TaskRunner
from grainbench.geometry.crystals import starting_cell
from grainbench.potentials.properties import INEXACT, Properties, measure_properties
from grainbench.runtime.evidence import trial_bond
from grainbench.stages.bulk import BULK


@dataclass(frozen=True)
class CheckedCrystal:
    crystal: AnyCrystal
    part = "all"

    @property
    def item(self) -> str:
        return self.crystal.item

    @property
    def elements(self) -> tuple[str, ...]:
        return self.crystal.elements


ChecksTask = Task[CheckedCrystal, Properties]


class Checks(Stage[CheckedCrystal, Properties]):
    """The first task that needs the checks computes them, since a separate job would reload the model."""

    name = "checks"
    version = 1
    result = Properties

    def of(self, crystal: AnyCrystal) -> ChecksTask:
        return self.task(CheckedCrystal(crystal))

    def identity(self, task: ChecksTask, method: Method) -> tuple[object, ...]:
        return self.name, *BULK.identity(BULK.task(task.subject.crystal), method)

    def cost(self, task: ChecksTask, method: Method) -> Cost:
        return Cost(8, steps=3, points=28)

    def compute(self, task: ChecksTask, runner: TaskRunner) -> Properties | Failure:
        def measure() -> Properties | Failure:
            try:
                return measure_properties(runner.engine, starting_cell(task.subject.crystal))
            except Failed as failed:
                return Failure(error=failed.failure.error, message=f"in the model's checks: {failed}")

        return runner.once(task, measure)


CHECKS = Checks()


def stand_in_crystal(element: str) -> Parent:
    """An fcc crystal on which to check a model, for an element that has no parent crystal."""
    return Parent(element, "fcc", trial_bond(atomic_numbers[element]) * 2**0.5, None, from_dft=False)


def derivative_fault(crystal: AnyCrystal, found: Properties, above: float) -> str:
    """A message if the forces or stress differ from finite differences by over the fraction `above`."""
    errors = [
        f"the {name} by {100 * error:.0f} %"
        for name, error in found.derivative_errors.items()
        if error > above
    ]
    where = f"in rattled {crystal.prototype} {crystal.element}"
    return f"{where}, finite differences of the energy differ from {' and from '.join(errors)}" * bool(errors)


def check_warnings(crystal: AnyCrystal, found: Result | None) -> Iterator[ModelWarning]:
    """The checks' warnings. A model that is not extensive gets none, since its results are corrected."""
    if not isinstance(found, Properties):
        return
    if fault := derivative_fault(crystal, found, INEXACT):
        message = f"Its relaxations do not end at a minimum of its energy: {fault}."
        yield ModelWarning(crystal.element, "not_conservative", message)
    if found.orientation_matters:
        yield ModelWarning(
            crystal.element,
            "not_invariant",
            f"Turning or inverting a cell of {crystal.prototype} {crystal.element} changes its energy by "
            f"{1e3 * found.energy_by_orientation:.2f} meV per atom and its forces by "
            f"{found.force_by_orientation:.3f} eV/Å. So its results depend on how a boundary is oriented.",
        )
