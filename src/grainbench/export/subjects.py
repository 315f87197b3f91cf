"""The subjects that a campaign has cells for: each boundary, and each other item that a track exports."""

from dataclasses import dataclass, field

from grainbench.campaign.plan import Plan
from grainbench.core.boundary import Boundary
from grainbench.core.track import Exhibit, Track


@dataclass(frozen=True, eq=False)
class Subject:
    name: str  # a `gb_id`, or a cleaved row's `job_name`
    boundary: Boundary | None
    structure_id: str = ""
    exhibits: list[tuple[Track, Exhibit]] = field(default_factory=list)  # in the order of the tracks

    @property
    def elements(self) -> set[str]:
        tasks = (task for _, exhibit in self.exhibits for _, task in exhibit.tasks)
        return {element for task in tasks for element in task.subject.elements}


def subjects_of(plan: Plan) -> list[Subject]:
    subjects: dict[object, Subject] = {b: Subject(b.gb_id, b) for b in plan.boundaries}
    for track in plan.tracks:
        for exhibit in track.exhibits():
            new = Subject(exhibit.name, exhibit.boundary, exhibit.structure_id)
            subject = subjects.setdefault(exhibit.boundary or (track.name, exhibit.item), new)
            subject.exhibits.append((track, exhibit))
    return list(subjects.values())
