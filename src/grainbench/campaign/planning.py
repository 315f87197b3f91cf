"""From a config file to a plan. All bad input is refused here, before any compute."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from grainbench.campaign.jobs import jobs_of
from grainbench.campaign.plan import STORE, Plan
from grainbench.core.boundary import Boundary, Parent
from grainbench.core.config import PROTOCOLS, Config, CorpusEntry, read_config
from grainbench.core.errors import InputError
from grainbench.core.files import existing_file, file_hash
from grainbench.core.hashing import digest, sha256_of
from grainbench.core.paths import PACKAGE, ROOT
from grainbench.potentials.resolve import resolve_potentials
from grainbench.reference import gbdb
from grainbench.reference.corpus import SUMMARY, Corpus
from grainbench.reference.selection import select
from grainbench.simulate.starts import check_size
from grainbench.store.shards import flake_marker


def make_plan(config_file: Path, overrides: Mapping[str, Any] | None = None) -> Plan:
    config = read_config(config_file, overrides)
    directory = config_file.absolute().parent
    potentials = resolve_potentials(config.potentials, directory)

    entries = dict.fromkeys(config.corpora) if "separation" in config.tracks else {}
    cleaves_boundaries = any(entry.table is None for entry in entries)
    reference = _reference(config, directory)
    places = _boundaries(config, directory, reference)
    boundaries = select(tuple(places), config.select)
    if "energy" not in config.tracks and not cleaves_boundaries:
        boundaries = ()
    for boundary in boundaries:
        check_size(boundary, config.method, places[boundary])
    corpora = {
        corpus.folder: corpus for corpus in (_corpus(e, config, directory) for e in entries if e.table)
    }
    hosts = {host for corpus in corpora.values() for host in corpus.hosts}

    plan = Plan(
        potentials=potentials,
        boundaries=boundaries,
        protocols=tuple(name for name in PROTOCOLS if name in config.protocols and "energy" in config.tracks),
        cleaves_boundaries=cleaves_boundaries,
        corpora=tuple(corpora.values()),
        corpus_parents=tuple(dict.fromkeys(b.parent for b in reference if b.element in hosts)),
        method=config.method,
        slurm=config.slurm,
        source_hash=digest(_source_hash(PACKAGE), _source_hash(ROOT / "resources" / "baselines")),
    )
    return replace(plan, replacements=_replacements(plan))


def campaign_parents(config: Config, directory: Path) -> list[Parent]:
    boundaries = tuple(_boundaries(config, directory, _reference(config, directory)))
    return list(dict.fromkeys(boundary.parent for boundary in select(boundaries, config.select)))


def _source_hash(folder: Path) -> str:
    sources = (
        path for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".js", ".css", ".html", ".csv")
    )
    return digest([sha256_of(path) for path in sources])


def _reference(config: Config, directory: Path) -> tuple[Boundary, ...]:
    return gbdb.open_reference(config.reference and directory / config.reference)


def _boundaries(config: Config, directory: Path, reference: tuple[Boundary, ...]) -> dict[Boundary, str]:
    """Each boundary, and where in their table the user gave it."""
    if config.boundaries is None:
        return dict.fromkeys(reference, "")
    # Only a user's table pays for importing pymatgen.
    from grainbench.reference.table import read_boundaries

    return read_boundaries(existing_file(directory, config.boundaries, "boundaries"), reference)


def _corpus(entry: CorpusEntry, config: Config, directory: Path) -> Corpus:
    if entry.table is None or entry.structures is None:
        raise InputError("a corpus needs both `table` and `structures`")
    table = existing_file(directory, entry.table, "corpus table")
    structures = existing_file(directory, entry.structures, "corpus structures")
    limit = config.method.max_atoms
    readers = [_source_hash(PACKAGE / part) for part in ("reference", "geometry")]
    folder = (
        STORE
        / "corpora"
        / digest(file_hash(table), file_hash(structures), entry.relax_normal, limit, readers)
    )
    if not (folder / SUMMARY).exists():
        from grainbench.reference.corpus_import import import_corpus

        import_corpus(table, structures, entry.relax_normal, limit, folder)
    return Corpus.open(folder)


def _replacements(plan: Plan) -> dict[str, str]:
    """A new name for each shard that holds a flake. Nothing is deleted, so a dry run changes nothing."""
    markers = set(STORE.glob("*/shards/*.retry"))
    replacements = {}
    for job in jobs_of(plan) if markers else ():
        successor = job
        while flake_marker(successor.shard) in markers:
            successor = replace(successor, hash=digest(successor.hash))
            replacements[job.hash] = successor.hash
    return replacements
