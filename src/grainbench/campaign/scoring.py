"""One track's two steps from shards to scores: its rows, and then the long table and what is taken on it."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from grainbench.campaign.computed import computed_entrants
from grainbench.campaign.plan import Plan
from grainbench.campaign.result_files import Drafts
from grainbench.core.doubts import Doubt
from grainbench.core.files import replacing
from grainbench.core.grid import Values, long_table
from grainbench.core.tables import read_by_potential, read_in_chunks, table_writer, write_table, write_unlike
from grainbench.core.track import Problem, Track
from grainbench.stats.scores import score

SCORE_COLUMNS = [
    *("potential", "track", "quantity", "n", "error", "error_low", "error_high", "unit", "score", "bias"),
    *("n_attempted", "n_failed", "n_unsupported", "n_pending", "elements", "coverage_id", "view"),
]


def tabulate(plan: Plan, track: Track, folder: Path) -> None:
    drafts = Drafts(folder, track.name)
    warnings: dict[str, list[Doubt]] = {}

    def with_problems(add_problems: Callable[[pd.DataFrame], None]) -> Iterator[pd.DataFrame]:
        # A potential at a time: a large corpus times a fleet does not fit in memory.
        for entrant in computed_entrants(plan):
            rows = track.rows(entrant)
            problems = pd.DataFrame(track.problems(entrant, rows), columns=Problem._fields).astype(str)
            add_problems(
                problems.assign(track=track.name, potential=entrant.label)[["track", "potential", *problems]]
            )
            warnings[entrant.label] = list(track.warnings(entrant, rows))
            yield rows.assign(potential=entrant.label)[["potential", *rows]]

    with table_writer(drafts.problems) as add_problems:
        write_unlike(with_problems(add_problems), drafts.rows)
    with replacing(drafts.warnings) as scratch:
        scratch.write_text(json.dumps(warnings))


def score_track(plan: Plan, track: Track, folder: Path) -> None:
    drafts, names = Drafts(folder, track.name), [potential.name for potential in plan.potentials]
    with table_writer(drafts.values) as add_values:
        for name, rows in read_by_potential(drafts.rows, names):
            add_values(long_table(track.values(rows), name, track.name))
    values = Values(names, read_in_chunks(drafts.values))
    headlines = [row for table in _headlines(track, values) for row in table.to_dict("records")]
    write_table(pd.DataFrame(headlines, columns=SCORE_COLUMNS), drafts.headlines)
    own = track.score_table(read_by_potential(drafts.rows, names), values) if track.score_file else None
    write_table(pd.DataFrame(own), drafts.scores)


def _headlines(track: Track, values: Values) -> Iterator[pd.DataFrame]:
    for view in track.headlines():
        quantity = view.quantity
        yield score(values.grid(view), quantity).assign(
            potential=values.entrants,
            track=track.name,
            quantity=quantity.key,
            unit=quantity.unit,
            score=quantity.score,
            view=view.description,
        )
