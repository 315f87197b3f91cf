"""The stage that gathers one solute's energy at each site of a boundary, and of its cleaved halves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from statistics import fmean

from grainbench.core.method import Method
from grainbench.core.results import Failure, Result, unpacked
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.geometry.crystals import Crystal
from grainbench.stages.build import unmerged_cell
from grainbench.tracks.segregation.entries import segregation_energy
from grainbench.tracks.segregation.placements import CLEAVED, PLACE, WHOLE, Placed, Placement, PlacementTask
from grainbench.tracks.segregation.sites import SITES, Sites, repeats_for

_SHARE_DISTINCT = 0.4


@dataclass(frozen=True, kw_only=True)
class Spectrum(Result):
    """A solute's energies, one per site. Potencies need a boundary that cleaves into whole layers."""

    e_seg: list[float]
    collapsed: list[bool]
    potency: list[float] | None = None
    collapsed_on_surface: list[bool] | None = None

    @property
    def strongest(self) -> int | None:
        """The site that binds the solute most strongly, among those that do not collapse."""
        sound = (site for site, collapsed in enumerate(self.collapsed) if not collapsed)
        return min(sound, key=self.e_seg.__getitem__, default=None)


SpectrumTask = Task[Placement, Spectrum]


class SpectrumStage(Stage[Placement, Spectrum]):
    name = "spectrum"
    version = 1
    result = Spectrum

    def needs(self, task: SpectrumTask) -> Sequence[AnyTask]:
        return [SITES.task(task.subject.host)]

    def identity(self, task: SpectrumTask, method: Method) -> tuple[object, ...]:
        return (
            task.kind,
            SITES.task(task.subject.host).key(method),
            PLACE.task(task.subject, WHOLE).key(method),
        )

    def cost(self, task: SpectrumTask, method: Method) -> Cost:
        host, one = task.subject.host, PLACE.cost(PLACE.task(task.subject, WHOLE), method)
        sites = host.approximate_sites() * (_SHARE_DISTINCT if host.symmetry else 1)
        # Cleaving splits most sites into two.
        return Cost(one.atoms, (3 * sites + 2) * one.steps)

    def exact_cost(self, task: SpectrumTask, method: Method) -> Cost:
        boundary = task.subject.host.boundary
        if boundary.user_cell:
            atoms = unpacked(boundary.user_cell.cell)
        else:
            atoms = unmerged_cell(boundary, Crystal.of(boundary.elemental), method.grain_thickness)
        along_a, along_b, _ = repeats_for(atoms, task.subject.host.spacing)
        return replace(self.cost(task, method), atoms=len(atoms) * along_a * along_b)

    def compute(self, task: SpectrumTask, runner: TaskRunner) -> Spectrum | Failure:
        sites = runner.need(SITES.task(task.subject.host))
        energies, collapsed = {}, {}
        for side in sides_of(sites):
            placed: dict[int | None, Placed] = {}
            tasks = list(placements(task.subject, sites, side))
            outcomes = runner.engine.side_by_side([partial(runner.result, one) for one in tasks])
            for one, outcome in zip(tasks, outcomes, strict=True):
                if isinstance(outcome, Failure):
                    return Failure(error=outcome.error, message=f"{side}, {one.item}: {outcome.message}")
                placed[one.subject.atom] = runner.need(one)
            # The crystal's term comes from the same cell, so the two energies without a solute cancel.
            own = list(zip(_atoms_by_site(sites, side), sites.crystal_atoms, strict=True))
            energies[side] = [
                fmean(segregation_energy(placed[at].energy, 0, placed[deep].energy, 0) for at in atoms)
                for atoms, deep in own
            ]
            collapsed[side] = [any(placed[at].collapsed for at in (*atoms, deep)) for atoms, deep in own]
        spectrum = Spectrum(e_seg=energies[WHOLE], collapsed=collapsed[WHOLE])
        if CLEAVED not in energies:
            return spectrum
        potency = [
            inside - outside for inside, outside in zip(energies[WHOLE], energies[CLEAVED], strict=True)
        ]
        return replace(spectrum, potency=potency, collapsed_on_surface=collapsed[CLEAVED])


SPECTRUM = SpectrumStage()


def sides_of(sites: Sites) -> tuple[str, ...]:
    return (WHOLE, CLEAVED) if sites.has_whole_layers else (WHOLE,)


def _atoms_by_site(sites: Sites, side: str) -> list[list[int]]:
    return sites.cleaved_atoms if side == CLEAVED else [[atom] for atom in sites.atoms]


def placements(solute: Placement, sites: Sites, side: str) -> Iterator[PlacementTask]:
    """The tasks that put the solute in the crystal, and then at each site."""
    for atom in dict.fromkeys(chain(sites.crystal_atoms, *_atoms_by_site(sites, side))):
        yield PLACE.task(replace(solute, atom=atom), side)
