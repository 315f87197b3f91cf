"""Each potential's provenance. A duplicate of a shipped potential takes that one's theory and citation."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from grainbench.baselines.shipped import all_baselines
from grainbench.core.entrant import Entrant
from grainbench.core.potential import Potential
from grainbench.core.results import PLAIN, PRECONDITIONED, Json

_SHOWN = ("name", "fingerprint", "versions", "theory", "theory_warning", "citation")
_SETTINGS = ("adapter", "checkpoint", "head", "dtype", "factory")
_LISTED_FILES = 20


def identities(entrants: Sequence[Entrant], optimiser: str | None) -> list[Json]:
    """`optimiser` is the campaign's. `duplicate` is the number of the shipped entrant that is the same."""
    known = [baseline.potential for baseline in all_baselines()]
    shipped = {entrant.potential.name: number for number, entrant in enumerate(entrants) if entrant.shipped}
    rows = []
    for entrant in entrants:
        potential = entrant.potential
        duplicate = None if entrant.shipped else _duplicate(potential, known)
        if duplicate:
            theory, citation = potential.theory or duplicate.theory, potential.citation or duplicate.citation
            potential = replace(potential, theory=theory, citation=citation)
        # Results from before there was a choice name no optimiser.
        chosen = entrant.shipped["method"].get("optimiser", PLAIN) if entrant.shipped else optimiser
        spec = asdict(potential.spec)
        rows.append(
            {key: getattr(potential, key) for key in _SHOWN}
            | {
                "label": entrant.label,
                "shipped": bool(entrant.shipped),
                "duplicate": shipped.get(duplicate.name) if duplicate else None,
                "optimiser": chosen or PRECONDITIONED,
                "command": entrant.shipped and entrant.shipped["command"],
                "settings": {key: spec[key] for key in _SETTINGS if spec[key]},
                "files": {Path(path).name: sha for path, sha in [*potential.files.items()][:_LISTED_FILES]},
            }
        )
    return rows


def _duplicate(potential: Potential, known: Iterable[Potential]) -> Potential | None:
    """The known potential with the same fingerprint, or the same files under another package version."""
    files = sorted(potential.files.values())
    for other in (other for other in known if other.spec.adapter == potential.spec.adapter):
        if other.fingerprint == potential.fingerprint or (files and files == sorted(other.files.values())):
            return other
    return None
