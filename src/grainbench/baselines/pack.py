"""Pack what a campaign has finished into baselines, a whole element and track at a time.

python -m grainbench.baselines.pack CONFIG      # in the folder that holds its results/
"""

import gzip
import json
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from grainbench import __version__
from grainbench.baselines.shipped import ABOUT, BASELINES, PICTURES, RECORDS
from grainbench.campaign.execute import stored_study
from grainbench.campaign.jobs import boundary_tasks
from grainbench.campaign.plan import Plan
from grainbench.campaign.planning import make_plan
from grainbench.errors import ENV_FLAKE
from grainbench.potentials.potential import Potential
from grainbench.report.pictures import PICTURED, picture_of
from grainbench.simulate.records import Record
from grainbench.simulate.tasks import CLEAVAGE_KINDS, METHOD_VERSION, Task
from grainbench.store.files import FORMAT_VERSION
from grainbench.store.ledger import Pending
from grainbench.store.shards import shard_table


def pack(plan: Plan, potential: Potential, config_name: str, folder: Path) -> dict[str, str]:
    """Returns the elements that each track covers. Nothing is written if there are none."""
    finished = _whole_parts(plan, potential)
    coverage = {
        track: " ".join(sorted(element for part, element in finished if part == track))
        for track in ("energy", "separation")
    }
    if not any(coverage.values()):
        return coverage
    results = [(task, record) for part in finished.values() for task, record in part.items()]
    keys = [task.key(plan.method) for task, _ in results]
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
    table = shard_table(results).drop_columns(["surface", "seconds", "model_seconds"])
    pictures = {
        key: picture_of(record)
        for key, (task, record) in zip(keys, results, strict=True)
        if task.kind in PICTURED
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ABOUT).write_text(json.dumps(about, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    pyarrow.csv.write_csv(table.append_column("key", pa.array(keys)), folder / RECORDS)
    (folder / PICTURES).write_bytes(
        gzip.compress(json.dumps(pictures, separators=(",", ":")).encode(), mtime=0)
    )
    return coverage


def _whole_parts(plan: Plan, potential: Potential) -> dict[tuple[str, str], dict[Task, Record]]:
    """By track and element. The bulk crystals are a part of their own."""
    study = stored_study(plan, potential)
    parts: defaultdict[tuple[str, str], list[Task]] = defaultdict(list)
    for task in boundary_tasks(plan):
        track = "bulk" if task.kind == "bulk" else "separation" if task.kind in CLEAVAGE_KINDS else "energy"
        if task.element in potential.elements:
            parts[track, task.element].append(task)
    finished = {}
    for part, tasks in parts.items():
        with suppress(Pending):
            records = {task: study.result(task) for task in tasks}
            if all(record["error"] != ENV_FLAKE for record in records.values()):
                finished[part] = records
    return finished


if __name__ == "__main__":
    config = Path(sys.argv[1])
    campaign = make_plan(config)
    for member in campaign.potentials:
        print(member.name, pack(campaign, member, config.name, BASELINES / member.name))
