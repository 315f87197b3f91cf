"""A user's corpora: their config entries, their import, and their tasks in bundles."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import model_validator

from grainbench.core.config import HomePath, Section
from grainbench.core.errors import InputError, unknown
from grainbench.core.files import existing_file, file_hash, source_hash
from grainbench.core.hashing import digest
from grainbench.core.method import Method
from grainbench.core.paths import PACKAGE, STORE
from grainbench.core.stage import AnyTask, Bundle
from grainbench.stages.cleave import side_cost
from grainbench.tracks.separation.corpus import SUMMARY, Corpus
from grainbench.tracks.separation.stage import CORPUS

# Corpora with more tasks than these are cut into 16 jobs, and into 256.
_SPLITS = (60, 10_000)


class CorpusEntry(Section):
    """One entry of the config's `corpora`. The built-in corpus has neither file."""

    table: HomePath | None
    structures: HomePath | None
    relax_normal: bool = False

    @model_validator(mode="wrap")
    @classmethod
    def _from_name(cls, given: Any, validate: Any) -> Any:
        if not isinstance(given, str):
            return validate(given)
        if given.lower() != "gbdb":
            raise ValueError(
                f"{unknown('corpus', given, ['gbdb'])} (your own is {{table: …, structures: …}})"
            )
        return cls.model_construct(table=None, structures=None)


def open_corpus(entry: CorpusEntry, directory: Path, max_atoms: int) -> Corpus:
    if entry.table is None or entry.structures is None:
        raise InputError("a corpus needs both `table` and `structures`")
    table = existing_file(directory, entry.table, "corpus table")
    structures = existing_file(directory, entry.structures, "corpus structures")
    readers = [source_hash(PACKAGE / part) for part in ("reference", "geometry", "tracks/separation")]
    identity = digest(file_hash(table), file_hash(structures), entry.relax_normal, max_atoms, readers)
    folder = STORE / "corpora" / identity
    if not (folder / SUMMARY).exists():
        from grainbench.tracks.separation.corpus_import import import_corpus

        import_corpus(table, structures, entry.relax_normal, max_atoms, folder)
    return Corpus.open(folder)


def corpus_bundles(corpora: Sequence[Corpus], method: Method) -> Iterator[Bundle]:
    """The corpora's tasks, grouped by structure hash so that a growing corpus keeps its other shards."""
    size = sum(sum(part.tasks.values()) for corpus in corpora for part in corpus.parts.values())
    digits = sum(size > split for split in _SPLITS)
    for corpus in corpora:
        for prefix, part in corpus.parts.items():
            for elements, count in part.tasks.items():
                cost = side_cost("structure", part.largest, method)
                yield Bundle(
                    stage=CORPUS,
                    group=prefix[:digits] or "all",
                    elements=tuple(elements.split()),
                    digest=digest(CORPUS.version, method.fmax, part.digest, elements),
                    count=count,
                    costs=[(cost, part.atoms.get(elements, 0) / part.largest)],
                    tasks=partial(_tasks, corpus, prefix, set(elements.split())),
                )


def _tasks(corpus: Corpus, prefix: str, elements: set[str]) -> list[AnyTask]:
    return [CORPUS.task(found) for found in corpus.structures(prefix) if set(found.elements) == elements]
