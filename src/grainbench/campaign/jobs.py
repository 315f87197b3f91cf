"""Cut a plan into jobs: one per potential, stage and group, each with one shard."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from grainbench.campaign.plan import RESULTS, Plan, store_of
from grainbench.hashing import digest
from grainbench.potentials.potential import Potential
from grainbench.reference.boundary import Boundary
from grainbench.reference.corpus import Corpus, Part
from grainbench.simulate.tasks import (
    CLEAVAGE_KINDS,
    METHOD_VERSION,
    Task,
    starts_for,
    stored_cell_is_unusable,
)
from grainbench.store.files import FORMAT_VERSION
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
    corpora: tuple[Corpus, ...] = ()  # whose tasks are read only when they are needed

    @property
    def name(self) -> str:
        return f"{self.stage}-{self.group}-{self.hash}"

    @property
    def shard(self) -> Path:
        return store_of(self.potential) / "shards" / f"{self.name}.parquet"

    @property
    def log(self) -> Path:
        return RESULTS / "logs" / self.potential.fingerprint / f"{self.name}.log"

    @property
    def prefix(self) -> str:
        return self.group.removeprefix("corpus")

    @property
    def parts(self) -> list[Part]:
        return [
            part for c in self.corpora for prefix, part in c.parts.items() if prefix.startswith(self.prefix)
        ]

    @property
    def n_tasks(self) -> int:
        in_corpora = (
            n for part in self.parts for elements, n in part.tasks.items() if self.supports(elements)
        )
        return len(self.listed_tasks) + sum(in_corpora)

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
    keyed = [(task, task.key(plan.method)) for task in _tasks(plan)]
    jobs = []
    for potential in plan.potentials if potentials is None else potentials:
        for job in _boundary_jobs(plan, potential, keyed) + _corpus_jobs(plan, potential):
            unique = digest(FORMAT_VERSION, potential.fingerprint, plan.method.max_steps, job.hash)
            jobs.append(replace(job, hash=plan.replacements.get(unique, unique)))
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
    return len(_tasks(plan)) + _corpus_size(plan)


def _corpus_size(plan: Plan) -> int:
    return sum(sum(part.tasks.values()) for corpus in plan.corpora for part in corpus.parts.values())


def _tasks(plan: Plan) -> list[Task]:
    parents = dict.fromkeys([boundary.parent for boundary in plan.boundaries] + list(plan.corpus_parents))
    tasks = [Task("bulk", parent) for parent in parents]
    for boundary in plan.boundaries:
        starts = starts_for(boundary, plan.protocols)
        built = ["build"] if plan.protocols or boundary.cells_file is None else []
        tasks += [Task(kind, boundary) for kind in built + ["scan"] * ("shifted" in starts) + starts]
    return tasks + [Task(kind, boundary) for boundary in cleaved_boundaries(plan) for kind in CLEAVAGE_KINDS]


def _boundary_jobs(plan: Plan, potential: Potential, keyed: list[tuple[Task, str]]) -> list[Job]:
    supported = set(potential.elements)
    groups: defaultdict[tuple[str, str], dict[Task, tuple[str, str]]] = defaultdict(dict)
    for task, key in keyed:
        subject, stage = task.subject, stage_of(task)
        if getattr(subject, "element", None) in supported:
            grouped = isinstance(subject, Boundary) and stage != "build"
            groups[stage, group_of(subject) if grouped else "all"][task] = (task.item, key)  # type: ignore[arg-type]
    return [
        Job(potential, stage, group, digest(sorted(tasks.values())), tuple(tasks))
        for (stage, group), tasks in groups.items()
    ]


def _corpus_jobs(plan: Plan, potential: Potential) -> list[Job]:
    """Parts follow the structures' hashes, so a corpus that grows keeps its other parts."""
    digits = sum(_corpus_size(plan) > split for split in _CORPUS_SPLITS)
    jobs = []
    for prefix in sorted({prefix[:digits] for corpus in plan.corpora for prefix in corpus.parts}):
        job = Job(potential, "cleavage", f"corpus{prefix}", "", corpora=plan.corpora)
        contents = [(part.digest, sorted(filter(job.supports, part.tasks))) for part in job.parts]
        if any(supported for _, supported in contents):
            jobs.append(replace(job, hash=digest(METHOD_VERSION, plan.method.fmax, contents)))
    return jobs
