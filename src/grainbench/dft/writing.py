"""Write the folder of an import: the table of boundaries, the training frames and the list of runs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import ase.io
import pandas as pd
from ase import Atoms

from grainbench.core.boundary import Parent
from grainbench.core.tables import write_table
from grainbench.core.text import spaced
from grainbench.dft.finding import RUNS_TABLE, TRAINING_FRAMES
from grainbench.dft.matching import Match
from grainbench.dft.run import Entry, Run, differences, labelled
from grainbench.export.files import free_stem


class Origins:
    """Finds the boundary that a run was made from, by an exported file's name within the run's path."""

    def __init__(self, gb_ids: Iterable[str]) -> None:
        self._by_stem: dict[str, set[str]] = {}
        for gb_id in gb_ids:
            self._by_stem.setdefault(free_stem(gb_id, set()), set()).add(gb_id)

    def of(self, name: str) -> str:
        stems = [stem for stem in self._by_stem if stem in name]
        whole = [stem for stem in stems if re.search(rf"(?<![^\W_]){re.escape(stem)}(?![^\W_])", name)]
        found = self._by_stem[max(whole, key=len)] if whole else set()
        return min(found) if len(found) == 1 else ""


def write_import(
    folder: Path,
    table: str,
    entries: Sequence[Entry],
    matches: Sequence[Match],
    origins: Origins,
    taken: set[str],
) -> dict[str, int]:
    """Return the number of frames in each training file. `taken` are the ids in use, in lower case."""
    runs = [entry.run for entry in entries if entry.run]
    made_from = {run: origins.of(run.name) for run in runs}
    ids = {m.run: free_stem(f"dft-{made_from[m.run] or _short_name(m.run.name)}", taken) for m in matches}
    files: dict[Run, str] = {}
    counts = {}
    for number, members in enumerate(_by_settings(runs), 1):
        file = TRAINING_FRAMES.replace(".", f"-{number}." if number > 1 else ".")
        frames = list(_frames(members, ids, made_from))
        if frames or number == 1:
            ase.io.write(folder / file, frames, format="extxyz")
            counts[file] = len(frames)
            files |= {run: file for run in members if any("forces" in one.calc.results for one in run.frames)}
    rows = [
        _row(folder, m, ids[m.run]) | {"made_from": made_from[m.run], "training_file": files.get(m.run)}
        for m in matches
    ]
    if rows:
        write_table(pd.DataFrame(rows), folder / table)
    listed = []
    for entry in entries:
        row: dict[str, object] = {"run": entry.name, "status": entry.status, "reason": entry.reason}
        if run := entry.run:
            row |= _run_columns(run) | {"made_from": made_from[run], "training_file": files.get(run)}
        listed.append(row)
    write_table(pd.DataFrame(listed), folder / RUNS_TABLE)
    return counts


def _short_name(name: str) -> str:
    """A run's path without the output's usual file name or ending."""
    return re.sub(r"/(OUTCAR|vasprun\.xml)[^/]*$|\.(castep|pwo|out|extxyz|xyz)\b(\.\w+)?", "", name)


def _by_settings(runs: Sequence[Run]) -> list[list[Run]]:
    """Group runs by settings, most frames first: a fit must not mix energies with different zeros."""
    groups: list[tuple[dict[str, str], list[Run]]] = []
    for run in runs:
        if (group := next((one for one in groups if not differences(one[0], run.settings)), None)) is None:
            groups.append(group := ({}, []))
        group[0].update(run.settings)
        group[1].append(run)
    return sorted((own for _, own in groups), key=lambda own: -sum(len(run.frames) for run in own))


def _frames(runs: Sequence[Run], ids: dict[Run, str], made_from: dict[Run, str]) -> Iterator[Atoms]:
    """Each frame that has forces, once: a run may have been copied, or print its last step twice."""
    seen = set()
    for run in runs:
        names = {"gb_id": ids.get(run), "made_from": made_from[run], "run": free_stem(run.name, set())}
        for frame in (frame for frame in run.frames if "forces" in frame.calc.results):
            mark = (
                frame.numbers.tobytes(),
                frame.positions.round(4).tobytes(),
                frame.cell.round(4).tobytes(),
            )
            if mark not in seen or (frame is run.final and run in ids):
                seen.add(mark)
                atoms = labelled(frame, frame.calc.results)
                atoms.info = {key: name for key, name in names.items() if name}
                yield atoms


def _row(folder: Path, match: Match, gb_id: str) -> dict[str, object]:
    """Write a boundary's cell and return its row. An fcc, bcc or hcp metal needs no bulk file."""
    cells = {f"structures/{gb_id}.extxyz": match.run.final}
    if not isinstance(match.boundary.parent, Parent):
        cells[f"structures/{gb_id}.bulk.extxyz"] = match.bulk.final
    (folder / "structures").mkdir(exist_ok=True)
    for name, atoms in cells.items():
        ase.io.write(folder / name, atoms, format="extxyz")
    structure, bulk = [*cells, ""][:2]
    return {
        "gb_id": gb_id,
        "structure": structure,
        "bulk": bulk,
        "dft_gb_energy": round(match.gamma, 6),
        "strain": round(match.strain, 5),
        "run": match.run.name,
        "bulk_run": match.bulk.name,
    }


def _run_columns(run: Run) -> dict[str, object]:
    return {
        "formula": run.final.get_chemical_formula(),
        "energy_ev": run.energy,
        "k_points": spaced(run.mesh or ()),
        "moment_per_atom": None if run.moment.net is None else round(run.moment.net / len(run.final), 3),
        "settings": "; ".join(f"{name} = {value}" for name, value in run.settings.items()),
    }
