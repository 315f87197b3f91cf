"""Cut a plan into jobs: one per potential, stage and group, each with one shard."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from grainbench.campaign.plan import RESULTS, Plan, store_of
from grainbench.core.boundary import Boundary
from grainbench.core.files import FORMAT_VERSION
from grainbench.core.hashing import digest
from grainbench.core.potential import Potential
from grainbench.reference.corpus import Corpus, Part
from grainbench.simulate.tasks import (
    CLEAVAGE_KINDS,
    METHOD_VERSION,
    Structure,
    Task,
    starts_for,
    stored_cell_is_unusable,
)
from grainbench.store.ledger import group_of, stage_of

STAGES = ("bulk", "build", "scan", "relax", "cleavage")
# Corpora with more tasks than these are cut into 16 jobs, and into 256.
_CORPUS_SPLITS = (12, 4000)


@dataclass(frozen=True)
class Job:
    potential: Potential
    stage: str
    group: str
    hash: str
    listed_tasks: tuple[Task, ...] = ()
    # A corpus's tasks are read only when they are needed; its parts say enough to plan with.
    corpora: tuple[Corpus, ...] = ()
    parts: tuple[Part, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.stage}-{self.group}-{self.hash}"

    @cached_property
    def shard(self) -> Path:
        return store_of(self.potential) / "shards" / f"{self.name}.parquet"

    @property
    def log(self) -> Path:
        return RESULTS / "logs" / self.potential.fingerprint / f"{self.name}.log"

    @property
    def prefix(self) -> str:
        return self.group.removeprefix("corpus")

    @cached_property
    def n_tasks(self) -> int:
        counts = (n for part in self.parts for elements, n in part.tasks.items() if self.supports(elements))
        return len(self.listed_tasks) + sum(counts)

    def supports(self, elements: str) -> bool:
        return all(symbol in self.potential.elements for symbol in elements.split())

    def tasks(self) -> list[Task]:
        structures = (structure for corpus in self.corpora for structure in corpus.structures(self.prefix))
        supported = set(self.potential.elements)
        return [
            *self.listed_tasks,
            *dict.fromkeys(
                Task("rigid" if structure.planes else "structure", structure)
                for structure in structures
                if structure.atoms is not None and supported >= set(structure.atoms.symbols)
            ),
        ]


def jobs_of(plan: Plan, potentials: Iterable[Potential] | None = None) -> list[Job]:
    """Potentials that differ only in name share their shards, though each has its own jobs here."""
    keyed = [(task, task.key(plan.method)) for task in boundary_tasks(plan)]
    by_elements: dict[tuple[str, ...], list[Job]] = {}
    jobs = []
    for potential in plan.potentials if potentials is None else potentials:
        if potential.elements not in by_elements:
            by_elements[potential.elements] = _boundary_jobs(potential, keyed) + _corpus_jobs(plan, potential)
        for job in by_elements[potential.elements]:
            unique = digest(FORMAT_VERSION, potential.fingerprint, plan.method.max_steps, job.hash)
            jobs.append(replace(job, potential=potential, hash=plan.replacements.get(unique, unique)))
    return jobs


def jobs_by_potential(plan: Plan) -> list[tuple[Potential, list[Job]]]:
    jobs = jobs_of(plan)
    return [(potential, [job for job in jobs if job.potential is potential]) for potential in plan.potentials]


def upstream_of(job: Job, siblings: Iterable[Job]) -> list[Job]:
    """The jobs, among those of the same potential, that this one must wait for."""
    if job.corpora:
        return []
    stages = STAGES[: min(STAGES.index(job.stage), 2 if job.stage == "cleavage" else 3)]
    return [other for other in siblings if other.stage in stages and other.group in ("all", job.group)]


def cleaved_boundaries(plan: Plan) -> list[Boundary]:
    return [b for b in plan.boundaries if plan.cleaves_boundaries and not stored_cell_is_unusable(b)]


def task_count(plan: Plan) -> int:
    """For a potential that has every element."""
    return len(boundary_tasks(plan)) + _corpus_size(plan)


def _corpus_size(plan: Plan) -> int:
    return sum(sum(part.tasks.values()) for corpus in plan.corpora for part in corpus.parts.values())


def boundary_tasks(plan: Plan) -> list[Task]:
    """All but those of a corpus, for a potential that has every element."""
    parents = dict.fromkeys([boundary.parent for boundary in plan.boundaries] + list(plan.corpus_parents))
    tasks = [Task("bulk", parent) for parent in parents]
    for boundary in plan.boundaries:
        starts = starts_for(boundary, plan.protocols)
        built = ["build"] if plan.protocols or boundary.cells_file is None else []
        tasks += [Task(kind, boundary) for kind in built + ["scan"] * ("shifted" in starts) + starts]
    return tasks + [Task(kind, boundary) for boundary in cleaved_boundaries(plan) for kind in CLEAVAGE_KINDS]


def _boundary_jobs(potential: Potential, keyed: list[tuple[Task, str]]) -> list[Job]:
    groups: defaultdict[tuple[str, str], list[tuple[Task, str]]] = defaultdict(list)
    for task, key in keyed:
        subject, stage = task.subject, stage_of(task)
        if not isinstance(subject, Structure) and subject.element in potential.elements:
            group = group_of(subject) if isinstance(subject, Boundary) and stage != "build" else "all"
            groups[stage, group].append((task, key))
    jobs = []
    for (stage, group), members in groups.items():
        contents = digest(sorted((task.item, key) for task, key in members))
        jobs.append(Job(potential, stage, group, contents, tuple(task for task, _ in members)))
    return jobs


def _corpus_jobs(plan: Plan, potential: Potential) -> list[Job]:
    """Parts follow the structures' hashes, so a corpus that grows keeps its other parts."""
    digits = sum(_corpus_size(plan) > split for split in _CORPUS_SPLITS)
    by_prefix = defaultdict(list)
    for corpus in plan.corpora:
        for prefix, part in corpus.parts.items():
            by_prefix[prefix[:digits]].append(part)
    jobs = []
    for prefix, parts in sorted(by_prefix.items()):
        job = Job(potential, "cleavage", f"corpus{prefix}", "", corpora=plan.corpora, parts=tuple(parts))
        contents = [(part.digest, sorted(filter(job.supports, part.tasks))) for part in parts]
        if job.n_tasks:
            jobs.append(replace(job, hash=digest(METHOD_VERSION, plan.method.fmax, contents)))
    return jobs
