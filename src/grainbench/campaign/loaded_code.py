"""Record the code that a model imports. If that code changes, the potential gets a new fingerprint."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from grainbench.campaign.plan import store_of
from grainbench.core.files import file_hash
from grainbench.core.hashing import digest
from grainbench.core.potential import Potential
from grainbench.potentials import environments
from grainbench.potentials.interpreters import ask
from grainbench.runtime.server.imports import DISTRIBUTION, FILE
from grainbench.store.journal import Journal

PackageDigest = Callable[[str | None, str], str | None]  # by interpreter and package


def notes_of(potential: Potential) -> Path:
    return store_of(potential) / "imports.jsonl"


def note_imports(potential: Potential, imported: Mapping[str, str]) -> str | None:
    """Record these digests. Return any file or package that has changed since the stored results."""
    journal = Journal(notes_of(potential))
    with journal.locked():
        noted = noted_code(journal)
        for name, held in imported.items():
            if name not in noted:
                journal.add(name, {"digest": held})
            elif noted[name] != held:
                return name.partition(":")[2]
    return None


def noted_code(journal: Journal) -> dict[str, str]:
    return {name: records[0].get("digest", "") for name, records in journal.records.items()}


def changed_files(potential: Potential) -> set[str]:
    """The names of the user's own files that the model ran, and that have changed since."""
    return {Path(name.removeprefix(FILE)).name for name in _changes(potential, lambda python, name: None)}


def with_current_code(potentials: Iterable[Potential]) -> tuple[Potential, ...]:
    """The potentials, with a new fingerprint where recorded code has changed. Undoing it restores the old."""
    package_digest = cache(lambda python, name: ask(python, "contents", [name])[name])

    def current(potential: Potential) -> Potential:
        while changes := _changes(potential, package_digest):
            fingerprint = f"{potential.spec.adapter}-{digest(potential.fingerprint, changes)}"
            potential = replace(potential, fingerprint=fingerprint)
        return potential

    return tuple(map(current, potentials))


def _changes(potential: Potential, package_digest: PackageDigest) -> dict[str, str]:
    changes = {}
    for name, held in noted_code(Journal(notes_of(potential))).items():
        now = None
        if name.startswith(FILE):
            now = _file_digest(Path(name.removeprefix(FILE)), Path(potential.spec.directory))
        elif not potential.environment or environments.is_ready(potential.environment):
            now = package_digest(potential.python, name.removeprefix(DISTRIBUTION))
        if now not in (None, held):
            changes[name] = str(now)
    return changes


def _file_digest(path: Path, directory: Path) -> str | None:
    """A file's hash. A missing file counts as removed only if it was beside the config.

    A file from elsewhere may just be absent on this machine.
    """
    if (directory / path).is_file():
        return file_hash(directory / path)
    return None if path.is_absolute() else "removed"
