"""Split a plan into jobs: one per potential, stage and group, each with one shard."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ase.data import atomic_numbers

from grainbench.campaign.plan import Plan, logs_of, store_of
from grainbench.core.files import FORMAT_VERSION
from grainbench.core.hashing import digest
from grainbench.core.potential import Potential
from grainbench.core.stage import AnyTask, Bundle, Stage
from grainbench.stages.checks import CHECKS
from grainbench.stages.relaxation import made_with
from grainbench.store.shards import schema_of

# A group runs from its first element to the next group's. The groups are fixed, so that a wider selection
# leaves the other groups' shards alone. They are few, since each job has to load the model.
_ELEMENT_GROUPS = {"H": "HtoCa", "Sc": "SctoKr", "Rb": "RbtoXe", "Cs": "CstoLu", "Hf": "HftoLr"}


@dataclass(frozen=True)
class Job:
    potential: Potential
    stage: Stage[Any, Any]
    group: str
    hash: str
    bundles: tuple[Bundle, ...]

    @property
    def name(self) -> str:
        return f"{self.stage.name}-{self.group}-{self.hash}"

    @cached_property
    def shard(self) -> Path:
        return store_of(self.potential) / "shards" / f"{self.name}.parquet"

    @property
    def retry_marker(self) -> Path:
        """A file beside a shard that holds a machine fault. It makes the next run plan a new shard."""
        return self.shard.with_suffix(".retry")

    def mark_for_retry(self) -> None:
        self.shard.parent.mkdir(parents=True, exist_ok=True)
        self.retry_marker.touch()

    @property
    def log(self) -> Path:
        return logs_of(self.potential) / f"{self.name}.log"

    @property
    def n_tasks(self) -> int:
        return sum(bundle.count for bundle in self.bundles)

    def tasks(self) -> list[AnyTask]:
        return list(dict.fromkeys(task for bundle in self.bundles for task in bundle.tasks()))

    def upstream(self, siblings: Iterable["Job"]) -> list["Job"]:
        """The jobs, among those of the same potential, that this one must wait for."""
        return [other for other in siblings if (other.stage.name, other.group) in self._after]

    @cached_property
    def _after(self) -> frozenset[tuple[str, str]]:
        return frozenset().union(*(bundle.after for bundle in self.bundles))


def jobs_of(plan: Plan, potentials: Iterable[Potential] | None = None) -> list[Job]:
    """The plan's jobs. Potentials that differ only in name each have their own jobs, but share shards."""
    return [job for _, jobs in jobs_by_potential(plan, potentials) for job in jobs]


def jobs_by_potential(
    plan: Plan, potentials: Iterable[Potential] | None = None
) -> list[tuple[Potential, list[Job]]]:
    bundles = bundles_of(plan)
    by_elements: dict[tuple[str, ...], list[Job]] = {}

    def own(job: Job, potential: Potential) -> Job:
        # These settings are in no task's key, but decide which stored results can be reused.
        method = plan.method
        deciding = method.max_steps, made_with(method.optimiser), method.scan, CHECKS.version, plan.as_stored
        unique = digest(FORMAT_VERSION, potential.fingerprint, *deciding, job.hash)
        return replace(job, potential=potential, hash=plan.replacements.get(unique, unique))

    campaign = []
    for potential in plan.potentials if potentials is None else potentials:
        if potential.elements not in by_elements:
            by_elements[potential.elements] = list(_grouped(bundles, potential))
        campaign.append((potential, [own(job, potential) for job in by_elements[potential.elements]]))
    return campaign


def bundles_of(plan: Plan) -> list[Bundle]:
    """All the plan's tasks in bundles, as for a potential that supports every element."""
    members: defaultdict[tuple[Stage[Any, Any], str, tuple[str, ...]], list[AnyTask]] = defaultdict(list)
    for task in plan.tasks:
        members[task.stage, _group_of(task), task.subject.elements].append(task)
    planned = set(plan.tasks)
    listed = [_bundle(tasks, planned, plan) for tasks in members.values()]
    return listed + [bundle for track in plan.tracks for bundle in track.bundles()]


def stages_of(plan: Plan) -> list[Stage[Any, Any]]:
    bundled = (bundle.stage for track in plan.tracks for bundle in track.bundles())
    return list(dict.fromkeys([*(task.stage for task in plan.tasks), *bundled]))


def _group_of(task: AnyTask) -> str:
    part: str = task.subject.part
    if part not in atomic_numbers:
        return part
    place = bisect_right([atomic_numbers[first] for first in _ELEMENT_GROUPS], atomic_numbers[part])
    return list(_ELEMENT_GROUPS.values())[place - 1]


def _bundle(tasks: Sequence[AnyTask], planned: set[AnyTask], plan: Plan) -> Bundle:
    stage, group = tasks[0].stage, _group_of(tasks[0])
    earlier = {other for task in tasks for other in (*stage.needs(task), *stage.reuses(task))} & planned
    return Bundle(
        stage=stage,
        group=group,
        elements=tasks[0].subject.elements,
        digest=digest(sorted((task.item, task.kind, task.key(plan.method)) for task in tasks)),
        count=len(tasks),
        costs=[(stage.cost(task, plan.method), 1) for task in tasks],
        tasks=lambda: tasks,
        after=frozenset((other.stage.name, _group_of(other)) for other in earlier) - {(stage.name, group)},
    )


def _grouped(bundles: Iterable[Bundle], potential: Potential) -> Iterator[Job]:
    groups: defaultdict[tuple[Stage[Any, Any], str], list[Bundle]] = defaultdict(list)
    for bundle in bundles:
        if not potential.lacks(bundle.elements):
            groups[bundle.stage, bundle.group].append(bundle)
    for (stage, group), members in groups.items():
        columns = [(column.name, str(column.type)) for column in schema_of(stage)]
        contents = digest(columns, sorted(bundle.digest for bundle in members))
        yield Job(potential, stage, group, contents, tuple(members))
