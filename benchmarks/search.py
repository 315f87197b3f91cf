"""The model calls that the search takes to reach GRIP's lowest structures, against uniform sampling.

    python benchmarks/search.py [--boundaries Cu W] [--ways search uniform] [--seeds 0 1 2 3 4] [--calls N]

The targets only say when to stop counting; the search never sees them. They are the lowest in the examples
of GRIP (Chen et al., Nat. Commun. 15 (2024) 7049). It needs Debian's `lammps-data`, and `cc`.
"""

import argparse
import statistics
from collections.abc import Iterator
from math import inf
from pathlib import Path

from grainbench import make_boundary
from grainbench.core.method import Method
from grainbench.core.potential import ModelSpec
from grainbench.core.study import MemoryLedger, Study
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import load_model
from grainbench.stages.search.moves import Mover, Start
from grainbench.stages.search.searcher import ANNEALED, Searcher
from grainbench.stages.search.setup import known_halves, searcher_for
from grainbench.tracks.energy.search.settings import SearchSettings

FILES = Path("/usr/share/lammps/potentials")
CASES = {
    "Cu": ("Cu_mishin1.eam.alloy", ("Cu", "fcc", 5, "1 0 0", "0 2 1"), 0.936),
    "W": ("W_zhou.eam.alloy", ("W", "bcc", 27, "1 -1 0", "5 5 2"), 2.446),
}
WITHIN = 0.005  # J/m²


class Uniform(Searcher):
    """Every trial is fresh and is relaxed to its end. Cells, optimiser and anneal are the search's."""

    def proposals(self, mover: Mover) -> Iterator[tuple[Start | None, None]]:
        while True:
            start = mover.fresh(None)
            yield mover.heated(start) if mover.random.random() < ANNEALED else start, None

    def hopeless_above(self, half: object) -> None:
        return None


def calls_to_target(name: str, way: str, seeds: list[int], most_calls: float) -> list[float]:
    """Infinite for a seed that did not get there."""
    file, description, target = CASES[name]
    boundary, needed = make_boundary(*description), []
    study = Study(LocalEngine(load_model(ModelSpec("eam", path=str(FILES / file)))), MemoryLedger(), Method())
    for seed in seeds:
        kind = Uniform if way == "uniform" else Searcher
        one = searcher_for(kind, boundary, study, SearchSettings().max_repeat, seed)
        known, atom_calls = known_halves(boundary, study, one, ["zero", "shifted"]), 0
        while one.calls < most_calls and not (one.records and one.records[-1][1] <= target + WITHIN):
            one.take_in(batch := one.next_batch(study.engine, () if one.batches else known))
            atom_calls += batch.atom_calls
        lowest = one.confirmed[0]
        needed.append(one.calls if lowest.gamma <= target + WITHIN else inf)
        print(
            f"{name} {way}, seed {seed}: {lowest.gamma:.4f} J/m² in {lowest.supercell} with "
            f"{lowest.removed:.3f} removed, after {one.calls} calls of {atom_calls // one.calls} atoms; "
            f"records {[(calls, round(gamma, 4)) for calls, gamma in one.records]}",
            flush=True,
        )
    return needed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boundaries", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--ways", nargs="+", choices=["search", "uniform"], default=["search", "uniform"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2, 3, 4])
    parser.add_argument("--calls", type=int, default=SearchSettings().calls, help="at most, for each seed")
    given = parser.parse_args()
    for name in given.boundaries:
        for way in given.ways:
            needed = calls_to_target(name, way, given.seeds, given.calls)
            median = statistics.median(needed)
            in_words = f"{median:.0f}" if median < inf else f"over {given.calls}"
            reached = sum(calls < inf for calls in needed)
            print(
                f"{name} {way}: {reached} of {len(needed)} seeds reach it; median calls {in_words}",
                flush=True,
            )


if __name__ == "__main__":
    main()
