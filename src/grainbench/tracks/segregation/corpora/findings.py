"""Which solutes each score covers, and each solute's strongest site beside DFT's."""

from collections.abc import Iterator, Sequence

import pandas as pd

from grainbench.core.grid import Values
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Json
from grainbench.core.tables import as_columns
from grainbench.core.text import listed
from grainbench.core.values import SCORED
from grainbench.tracks.segregation.corpora.entries import Entry
from grainbench.tracks.segregation.views import view_of

_MOST_NAMED = 8
_OFFSET = 0.15  # eV


def strongest_sites(entries: Sequence[Entry], values: Values) -> Iterator[tuple[str, int, int, pd.DataFrame]]:
    """Each subset and its number of solutes; each potential, and its lowest e_seg and DFT's by solute."""
    scored = [entry for entry in entries if entry.dft_e_seg is not None]
    solutes = pd.Series({entry.item: entry.solute for entry in scored})
    for subset in dict.fromkeys(entry.subset for entry in scored):
        grid, count = values.grid(view_of(subset)), len({e.solute for e in scored if e.subset == subset})
        for number in range(len(values.potentials)):
            points = grid.points(number).loc[lambda rows: rows["state"] == SCORED]
            if len(points):
                lowest = points.groupby(solutes[points.index].rename("solute"), sort=False)
                yield subset, count, number, lowest[["value", "reference"]].min().reset_index()


def corpus_findings(
    entries: Sequence[Entry], all_results: Sequence[PotentialResults], values: Values
) -> tuple[list[Json], list[str]]:
    """The report's periodic tables, and the terminal's sentences."""
    drawn, lines = [], []
    for subset, count, number, table in strongest_sites(entries, values):
        covered = listed(table["solute"].tolist(), _MOST_NAMED)
        share = f", which is {len(table)} of its {count} solutes" * (len(table) < count)
        words = f"{all_results[number].label}'s score on {subset} covers {covered}{share}."
        drawn.append({"source": subset, "potential": number, "words": words, "solutes": as_columns(table)})
        lines += [words] * (not all_results[number].shipped or len(table) < count)
    offsets = {(e.corpus, e.gb_id): e.far_e_seg for e in entries if abs(e.far_e_seg) > _OFFSET}
    return drawn, lines + [
        f"In {corpus}, DFT's e_seg is {offset:+.2f} eV far from {gb_id}, where it should be zero. "
        "That offset counts into every potential's MAE; `boundaries` can leave it out."
        for (corpus, gb_id), offset in offsets.items()
    ]
