"""The boundaries that a potential was trained on. They are left out of its scores, and scored apart."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from grainbench.core.config import Config, PotentialEntry, SourceEntry
from grainbench.core.errors import InputError, errors_prefixed, unknown
from grainbench.core.files import cached_read, existing_file
from grainbench.core.potential import Potential
from grainbench.core.track import Track
from grainbench.reference.datasets import gbdb
from grainbench.reference.datasets.sources import SHIPPED_SOURCES, read_sources

FRAME_KEYS = ("gb_id", "made_from")  # by which a training frame names its boundaries


def with_trained_ids(config: Config, directory: Path) -> Config:
    """The config, with each `trained_on` expanded to ids. A misspelt id would mark nothing, so is refused."""
    if not any(entry.trained_on for entry in config.potentials):
        return config
    reference = gbdb.open_reference(config.reference and directory / config.reference)

    @cache
    def ids_in(source: Path | SourceEntry) -> list[str]:
        entry = SourceEntry(table=source) if isinstance(source, Path) else source
        return [b.gb_id for b in read_sources([entry], directory, reference, config.method)]

    def ids_of(given: str, beside: Sequence[str]) -> Sequence[str]:
        path = Path(given).expanduser()
        sources: list[Path | SourceEntry] = [Path("gbdb"), *config.boundaries]
        holds_frames = given.lower().removesuffix(".gz").endswith("xyz")
        is_there = holds_frames and (directory / path).is_file()
        if is_there and (frames := cached_read(directory / path, _names_of_frames)):
            # One of a frame's two ids is enough: the campaign may leave out the imported table.
            known = [
                *sources,
                *map(Path, SHIPPED_SOURCES),
                *(Path(one).expanduser() for one in beside if _is_source(one)),
            ]
            for names in frames:
                if not any(name in ids_in(source) for source in known for name in names):
                    cause = unknown("gb_id", names[0], [one for source in sources for one in ids_in(source)])
                    raise InputError(
                        f"{given}: {cause} (if it is in another table, list that table in trained_on too)"
                    )
            return [name for names in frames for name in names]
        if _is_source(given):
            return ids_in(path)
        # A row with no id of its own goes by its structure file's name.
        if any(given in ids_in(source) for source in sources):
            return [given]
        if holds_frames:
            path = existing_file(directory, path, "frames")
            raise InputError(f"no frame of {path} has a {' or '.join(FRAME_KEYS)}; list the boundaries' ids")
        raise InputError(unknown("gb_id", given, [one for source in sources for one in ids_in(source)]))

    def resolved(entry: PotentialEntry) -> PotentialEntry:
        with errors_prefixed(f"potential {entry.name!r}: in trained_on"):
            listed = [given.strip() for given in entry.trained_on]
            ids = {gb_id for given in listed for gb_id in ids_of(given, listed)}
        return entry.model_copy(update={"trained_on": tuple(sorted(ids))})

    return config.model_copy(update={"potentials": tuple(map(resolved, config.potentials))})


def trained_items(track: Track, potential: Potential) -> list[str]:
    """The track's items that belong to the boundaries that the potential was trained on."""
    labels = track.labels() if potential.trained_on else None
    if labels is None or "gb_id" not in labels:
        return []
    return list(labels.index[labels["gb_id"].isin(potential.trained_on)])


def _is_source(given: str) -> bool:
    return given.lower() in SHIPPED_SOURCES or given.lower().endswith((".csv", ".xlsx"))


def _names_of_frames(path: Path) -> list[list[str]]:
    """The ids that each frame gives, with spaces normalised as in a table. Repeats are listed once."""
    from grainbench.reference.structures.frames import extxyz_frames  # loads ASE's readers

    try:
        found = {
            tuple(filter(None, (" ".join(atoms.info.get(key, "").split()) for key in FRAME_KEYS)))
            for atoms in extxyz_frames(path)
        }
    except Exception as error:  # ASE raises many kinds for a damaged file
        raise InputError(f"{path} is no whole extxyz file ({' '.join(str(error).split()):.120})") from None
    return [list(names) for names in sorted(found) if names]
