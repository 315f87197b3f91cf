"""Merge results folders: join their plans and their stores, and then score as after any run."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from grainbench.campaign.computed import computed_results
from grainbench.campaign.jobs import jobs_of, stages_of
from grainbench.campaign.loaded_code import noted_code, notes_of
from grainbench.campaign.model_notes import ModelNotes
from grainbench.campaign.plan import LATEST_PLAN, Plan, store_of
from grainbench.campaign.result_files import SUMMARY
from grainbench.campaign.results.folders import results_in
from grainbench.campaign.results.joint_plan import Part, joint_plan, require_alike
from grainbench.campaign.results.publish import write_results
from grainbench.core.errors import InputError
from grainbench.core.files import read_stamped
from grainbench.core.paths import RESULTS, STORE
from grainbench.core.potential import Potential
from grainbench.store.journal import Journal
from grainbench.store.union import join_journals
from grainbench.tracks.catalogue import BUILT_IN


def open_parts(folders: Sequence[Path], out: Path) -> list[Part]:
    parts = list({part.folder: part for part in map(_open, folders)}.values())
    if len(parts) < 2:
        raise InputError("give at least two different results folders")
    for part in parts:
        if out.resolve().is_relative_to(part.folder):
            raise InputError(f"--out {out} is in {part.name}, which stays as it is; name a new folder")
    return parts


def merge_into_results(parts: Sequence[Part], common: bool) -> tuple[Plan, list[str]]:
    """Fill an empty `results/`. Return the joint plan, and remarks for the user."""
    for part in parts:
        for path in dict.fromkeys(_stored_inputs(part.plan.decisions)):
            if not (own := _path_in(part, path)).exists():
                raise InputError(f"{own} does not exist; the whole results folder is needed")
            if not path.exists():
                _copy(own, path)
    plan = joint_plan(parts, common)
    versions = {stage.name: stage.version for stage in stages_of(plan)}
    for part in parts:
        _check_versions(part, versions)
    for potential in {potential.fingerprint: potential for potential in plan.potentials}.values():
        _join_stores(plan, potential, parts)
    plan.save()
    write_results(plan)
    return plan, list(_remarks(plan, parts))


def _open(given: Path) -> Part:
    folder = results_in(given)
    if not (latest := folder / LATEST_PLAN.relative_to(RESULTS)).is_file():
        raise InputError(f"{latest} does not exist; a merge needs the whole results folder, with its store/")
    plan = Plan.load(latest)
    # Fingerprints become paths.
    if not all(re.fullmatch(r"\w+-\w+", potential.fingerprint) for potential in plan.potentials):
        raise InputError(f"{latest} is damaged: a fingerprint in it is none of grainbench's")
    for source in plan.decisions.keys() - BUILT_IN.keys():
        if not Path(source).is_file():
            raise InputError(
                f"{given} has a track from {source}, which is not on this machine; "
                "have it scored without that track, by `grainbench score --config`"
            )
    return Part(str(given), folder.resolve(), plan)


def _path_in(part: Part, path: Path) -> Path:
    return part.folder / path.relative_to(RESULTS)


def _stored_inputs(decided: Any) -> Iterator[Path]:
    """The files that a track keeps in the store and names in the plan, such as a corpus."""
    if isinstance(decided, dict | list):
        for inner in decided.values() if isinstance(decided, dict) else decided:
            yield from _stored_inputs(inner)
    elif isinstance(decided, str) and decided.startswith(f"{STORE}/") and ".." not in Path(decided).parts:
        yield Path(decided)


def _copy(source: Path, path: Path) -> None:
    """Copy a file or folder without its permissions, since a colleague's folder may be read-only."""
    for file in source.rglob("*") if source.is_dir() else [source]:
        if file.is_file():
            (copy := path / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _check_versions(part: Part, current: dict[str, int]) -> None:
    """Refuse results from another version of a stage, which would all count as not yet computed."""
    summary = _path_in(part, SUMMARY)
    stated = read_stamped(summary).get("stage_versions") if summary.is_file() else {}
    if stated is None:  # the first release noted none
        stated = {stage.name: 1 for stage in stages_of(part.plan)}
    for name, version in stated.items():
        if version != current.get(name, version):
            raise InputError(
                f"{part.name} has version {version} of the method's {name} stage, and this grainbench has "
                f"{current[name]}; run it again with this one"
            )


def _join_stores(plan: Plan, potential: Potential, parts: Sequence[Part]) -> None:
    store, notes = store_of(potential), notes_of(potential)
    owners = [p for p in parts if any(one.fingerprint == potential.fingerprint for one in p.plan.potentials)]
    noted = [(part, noted_code(Journal(_path_in(part, notes)))) for part in owners]
    for place, (part, own) in enumerate(noted):
        for earlier, theirs in noted[:place]:
            first, second = (
                {name: one[name][:12] for name in own if name in theirs} for one in (theirs, own)
            )
            require_alike(f"the code that {potential.name} ran", (earlier, first), (part, second))
    journals = {
        store / "journals" / path.name for p in owners for path in _path_in(p, store).glob("journals/*.jsonl")
    }
    for path in (*journals, *[notes] * any(own for _, own in noted)):
        join_journals((_path_in(part, path) for part in owners), path)
    # A shard is only a quicker way to the same results, and may not agree with another folder's journals.
    jobs = jobs_of(plan, [potential]) if len(owners) == 1 else ()
    shards = [job.shard for job in jobs if not _path_in(owners[0], job.retry_marker).exists()]
    for path in (*shards, ModelNotes(potential).warning_file):
        if found := next(filter(Path.is_file, (_path_in(part, path) for part in owners)), None):
            _copy(found, path)


def _remarks(plan: Plan, parts: Sequence[Part]) -> Iterator[str]:
    if not read_stamped(SUMMARY)["partial"]:
        return
    for results in computed_results(plan):
        if waiting := [task for job in results.jobs for task in results.remaining(job)]:
            example = f"{waiting[0].kind} {waiting[0].item}"
            yield f"{results.label} lacks {len(waiting):,} of the joint run's tasks, such as {example}."
    joint = (len(plan.boundaries), len(plan.decisions))
    if any(len(part.plan.boundaries) < joint[0] or len(part.plan.decisions) < joint[1] for part in parts):
        yield "The folders differ in their tracks or boundaries. --common keeps only those that all have."
