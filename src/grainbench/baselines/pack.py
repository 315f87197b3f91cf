"""Pack what a campaign has finished into baselines, a whole element and track at a time.

    python -m grainbench.baselines.pack CONFIG      # in the folder that holds its results/

Elements that are shipped already stay, so a baseline can be built up over several runs and machines.
"""

import gzip
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from grainbench import __version__
from grainbench.baselines.shipped import ABOUT, BASELINES, PICTURES, RECORDS, Baseline
from grainbench.campaign.execute import stored_study
from grainbench.campaign.jobs import boundary_tasks
from grainbench.campaign.plan import Plan
from grainbench.campaign.planning import make_plan
from grainbench.core.errors import ENV_FLAKE
from grainbench.core.files import FORMAT_VERSION
from grainbench.core.potential import Potential
from grainbench.core.results import Record
from grainbench.report.pictures import PICTURED, picture_of
from grainbench.simulate.study import Study
from grainbench.simulate.tasks import CLEAVAGE_KINDS, METHOD_VERSION, Task
from grainbench.store.ledger import Pending
from grainbench.store.shards import shard_table


class Result(NamedTuple):
    task: Task
    record: Record
    picture: Record | None


def pack(plan: Plan, potential: Potential, config_name: str, folder: Path) -> dict[str, str]:
    """Returns the elements that each track covers. Nothing is written if there are none."""
    study, earlier = stored_study(plan, potential), _still_valid(plan, potential, folder)
    finished = {
        part: found
        for part, tasks in _parts(plan, potential).items()
        if (found := _computed(study, tasks) or (earlier and _shipped(earlier, tasks)))
    }
    coverage = {
        track: " ".join(sorted(element for part, element in finished if part == track))
        for track in ("energy", "separation")
    }
    if not any(coverage.values()):
        return coverage
    results = [result for part in finished.values() for result in part]
    keys = [result.task.key(plan.method) for result in results]
    about = {
        "format_version": FORMAT_VERSION,
        "grainbench_version": __version__,
        "method_version": METHOD_VERSION,
        "command": f"grainbench run --config resources/baselines/{config_name}",
        "method": plan.method.model_dump(),
        "protocols": plan.protocols,
        "coverage": coverage,
        "adapter": potential.spec.adapter,
        "elements": " ".join(potential.elements),
        "files": {Path(path).name: sha256 for path, sha256 in potential.files.items()},
    } | {
        key: getattr(potential, key)
        for key in ("name", "fingerprint", "versions", "theory", "citation", "energy_limit_ev")
    }
    table = shard_table(result[:2] for result in results).drop_columns(
        ["surface", "seconds", "model_seconds"]
    )
    pictures = {key: result.picture for key, result in zip(keys, results, strict=True) if result.picture}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ABOUT).write_text(json.dumps(about, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    pyarrow.csv.write_csv(table.append_column("key", pa.array(keys)), folder / RECORDS)
    (folder / PICTURES).write_bytes(
        gzip.compress(json.dumps(pictures, separators=(",", ":")).encode(), mtime=0)
    )
    return coverage


def _still_valid(plan: Plan, potential: Potential, folder: Path) -> Baseline | None:
    if not (folder / ABOUT).exists():
        return None
    earlier = Baseline(folder)
    same = earlier.potential.fingerprint == potential.fingerprint
    return earlier if same and not earlier.differing_settings(plan.method) else None


def _parts(plan: Plan, potential: Potential) -> dict[tuple[str, str], list[Task]]:
    """By track and element. The bulk crystals are a part of their own."""
    parts: defaultdict[tuple[str, str], list[Task]] = defaultdict(list)
    for task in boundary_tasks(plan):
        track = "bulk" if task.kind == "bulk" else "separation" if task.kind in CLEAVAGE_KINDS else "energy"
        if task.element in potential.elements:
            parts[track, task.element].append(task)
    return parts


def _computed(study: Study, tasks: Sequence[Task]) -> list[Result]:
    with suppress(Pending):
        records = {task: study.result(task) for task in tasks}
        if all(record["error"] != ENV_FLAKE for record in records.values()):
            return [
                Result(task, record, picture_of(record) if task.kind in PICTURED else None)
                for task, record in records.items()
            ]
    return []


def _shipped(baseline: Baseline, tasks: Sequence[Task]) -> list[Result]:
    found = [
        Result(task, record, baseline.picture(task)) for task in tasks if (record := baseline.record(task))
    ]
    return found if len(found) == len(tasks) else []


if __name__ == "__main__":
    config = Path(sys.argv[1])
    campaign = make_plan(config)
    for member in campaign.potentials:
        print(member.name, pack(campaign, member, config.name, BASELINES / member.name))
