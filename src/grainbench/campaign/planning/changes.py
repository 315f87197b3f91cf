"""Tell the user why a potential's results from this folder's last run cannot be reused."""

import sys
from collections.abc import Iterator
from pathlib import Path

from grainbench.campaign.loaded_code import changed_files
from grainbench.campaign.plan import Plan, last_plan, store_of
from grainbench.campaign.planning.upgrade import upgrade_sentences
from grainbench.core.potential import Potential
from grainbench.core.text import listed
from grainbench.stages.checks import CHECKS

_SETTINGS = {
    "adapter": "adapter",
    "checkpoint": "model",
    "factory": "factory",
    "kwargs": "kwargs",
    "head": "head",
    "dtype": "dtype",
    "elements": "elements",
}


def announce_changes(plan: Plan) -> None:
    for sentence in (*changes_since_last_run(plan), *_unchecked_results(plan), *upgrade_sentences(plan)):
        print(sentence, file=sys.stderr, flush=True)


def changes_since_last_run(plan: Plan) -> list[str]:
    """A sentence for each reason, with the potentials that share it. Call this before the plan is saved."""
    last = {potential.name: potential for potential in earlier.potentials} if (earlier := last_plan()) else {}
    names: dict[tuple[str, bool], list[str]] = {}
    for new in plan.potentials:
        old = last.get(new.name, new)
        if old.fingerprint != new.fingerprint and not (old.unreadable or new.unreadable):
            reason = (
                ", and ".join(_reasons(old, new)) or "the packages or code that the model runs have changed"
            )
            names.setdefault((reason, any(store_of(new).glob("journals/*"))), []).append(new.name)
    return [
        f"{listed(group)} will {'go back to earlier results' if is_known else 'be computed again'}, "
        f"because {reason}."
        for (reason, is_known), group in names.items()
    ]


def _unchecked_results(plan: Plan) -> Iterator[str]:
    stages = {
        potential.name: {
            path.stem.partition("-")[0] for path in store_of(potential).glob("journals/*") if path.exists()
        }
        for potential in plan.potentials
    }
    if names := [name for name, stored in stages.items() if stored and CHECKS.name not in stored]:
        yield (
            f"The results of {listed(names)} were stored without the model's checks, which run first. "
            "A result is computed again only where they find that the energy depends on a cell's size or "
            "orientation, and is withdrawn if the forces are not the energy's gradient."
        )


def _reasons(old: Potential, new: Potential) -> Iterator[str]:
    for field, key in _SETTINGS.items():
        if getattr(old.spec, field) != getattr(new.spec, field):
            yield f"`{key}` has changed in the config"
    if old.spec.adapter == new.spec.adapter and old.kernel != new.kernel:
        yield f"grainbench's own code for {new.spec.adapter} potentials gives other numbers than it did"
    for package, version in new.versions.items():
        if old.versions.get(package, version) != version:
            yield f"the package {package} has gone from {old.versions[package]} to {version}"
    # A file counts by its contents, wherever it is.
    added, lost = (
        {Path(path).name for path, sha256 in one.files.items() if sha256 not in other.files.values()}
        for one, other in ((new, old), (old, new))
    )
    for files, singular, plural in (
        (added & lost | changed_files(old), "has changed", "have changed"),
        (added - lost, "has become a part of the model", "have become a part of the model"),
        (lost - added, "has ceased to be a part of the model", "have ceased to be a part of the model"),
    ):
        if files:
            yield f"{listed(sorted(files))} {plural if len(files) > 1 else singular}"
