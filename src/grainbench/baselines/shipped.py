"""Read the shipped results. They are found by a task's key, so they can only answer the same question."""

import gzip
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from grainbench.campaign.jobs import boundary_tasks
from grainbench.campaign.plan import Plan
from grainbench.core.boundary import Boundary
from grainbench.core.files import check_format
from grainbench.core.method import Method
from grainbench.core.paths import ROOT
from grainbench.core.potential import ModelSpec, Potential
from grainbench.core.results import Record
from grainbench.reference.gbdb import reference_boundaries
from grainbench.simulate.tasks import CLEAVAGE_KINDS, METHOD_VERSION, Task
from grainbench.store.shards import SCHEMA, shard_table

BASELINES = ROOT / "resources" / "baselines"
ABOUT, RECORDS, PICTURES = "about.json", "records.csv", "pictures.json.gz"
SETTINGS = ("grain_thickness", "grid", "merge_ratio", "fmax", "max_steps")


@dataclass(frozen=True)
class Baseline:
    folder: Path

    @cached_property
    def about(self) -> Record:
        about: Record = json.loads((self.folder / ABOUT).read_bytes())
        check_format(about["format_version"], self.folder / ABOUT)
        return about

    @cached_property
    def potential(self) -> Potential:
        about = self.about
        return Potential(
            **{key: about[key] for key in ("name", "fingerprint", "files", "versions", "theory", "citation")},
            spec=ModelSpec(about["adapter"]),
            elements=tuple(about["elements"].split()),
            python=None,
            environment=None,
            neural=False,
            energy_limit_ev=about["energy_limit_ev"],
        )

    @cached_property
    def method(self) -> Method:
        return Method(**self.about["method"])

    def differing_settings(self, method: Method) -> list[str]:
        differing = [name for name in SETTINGS if getattr(method, name) != getattr(self.method, name)]
        return differing + ["method version"] * (self.about["method_version"] != METHOD_VERSION)

    def record(self, task: Task) -> Record | None:
        return self._records.get(self._key(task))

    def picture(self, task: Task) -> Record | None:
        return self._pictures.get(self._key(task))

    def _key(self, task: Task) -> str:
        subject = task.subject
        if isinstance(subject, Boundary) and not subject.cells_file and task.kind not in CLEAVAGE_KINDS:
            task = Task(task.kind, _as_in_reference(subject))
        return task.key(self.method)

    def results(self, plan: Plan) -> pa.Table:
        """As the shards of this plan would hold them. Tasks with no shipped result are left out."""
        tasks = [task for task in boundary_tasks(plan) if task.element in self.potential.elements]
        return shard_table((task, record) for task in tasks if (record := self.record(task)))

    @cached_property
    def _records(self) -> dict[str, Record]:
        types = pyarrow.csv.ConvertOptions(
            column_types=SCHEMA.append(pa.field("key", pa.string())), strings_can_be_null=True
        )
        return {
            row["key"]: row
            for row in pyarrow.csv.read_csv(self.folder / RECORDS, convert_options=types).to_pylist()
        }

    @cached_property
    def _pictures(self) -> dict[str, Record]:
        return dict(json.loads(gzip.decompress((self.folder / PICTURES).read_bytes())))


@cache
def _as_in_reference(boundary: Boundary) -> Boundary:
    """A user's cubic boundary may be a built-in one, described by other indices or another angle."""
    # Only a user's table pays for importing pymatgen.
    from grainbench.geometry.coincidence import Coincidence

    def signature(one: Boundary) -> object:
        return Coincidence(
            one.prototype, one.sigma, one.rotation_axis, one.rotation_angle, one.gb_plane
        ).signature

    alike = (b for b in reference_boundaries() if (b.parent, b.sigma) == (boundary.parent, boundary.sigma))
    return next(
        (b for b in alike if not b.parent.hexagonal and signature(b) == signature(boundary)), boundary
    )


def all_baselines() -> list[Baseline]:
    return [Baseline(about.parent) for about in sorted(BASELINES.glob(f"*/{ABOUT}"))]
