"""Score one track in two steps: make its rows from the shards, then its long table and scores."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from grainbench.campaign.computed import computed_results
from grainbench.campaign.plan import Plan
from grainbench.campaign.result_files import Drafts
from grainbench.campaign.trained_on import trained_items
from grainbench.core.files import replacing
from grainbench.core.grid import Values, long_table
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.potential import Potential
from grainbench.core.tables import (
    read_by_potential,
    read_in_chunks,
    table_writer,
    write_mixed_frames,
    write_table,
)
from grainbench.core.track import Problem, Track
from grainbench.core.values import EXCLUDED, SCORED, TRAINED_ON
from grainbench.stats.scores import score

SCORE_COLUMNS = [
    *("potential", "track", "quantity", "n", "error", "error_low", "error_high", "unit", "score", "bias"),
    *("n_attempted", "n_failed", "n_unsupported", "n_pending", "elements", "coverage_id", "view"),
    *("n_trained_on", "error_trained_on"),
]
_ITEM_COLUMNS = ["item", "_item", "gb_id"]  # by which a track's own rows may name their item


def tabulate(plan: Plan, track: Track, folder: Path) -> None:
    drafts, track = Drafts(folder, track.name), track.knowing(computed_results(plan))
    warnings: dict[str, list[ModelWarning]] = {}

    def with_problems(add_problems: Callable[[pd.DataFrame], None]) -> Iterator[pd.DataFrame]:
        # One potential at a time: a large corpus's rows for many potentials do not fit in memory.
        for results in computed_results(plan):
            rows = track.rows(results)
            found = (track.problems(results, rows), _trained_problems(track, results.potential))
            if results.potential.unreadable:  # its elements are unknown, and a warning names it instead
                found = ([], [])
            problems = pd.concat(pd.DataFrame(part, columns=Problem._fields).astype(str) for part in found)
            add_problems(
                problems.assign(track=track.name, potential=results.label)[["track", "potential", *problems]]
            )
            warnings[results.label] = list(track.warnings(results, rows))
            yield rows.assign(potential=results.label)[["potential", *rows]]

    with table_writer(drafts.problems) as add_problems:
        write_mixed_frames(with_problems(add_problems), drafts.rows)
    with replacing(drafts.warnings) as scratch:
        scratch.write_text(json.dumps(warnings))


def score_track(plan: Plan, track: Track, folder: Path) -> None:
    drafts, names = Drafts(folder, track.name), [potential.name for potential in plan.potentials]
    potentials, trained = dict(zip(names, plan.potentials, strict=True)), []
    with table_writer(drafts.values) as add_values:
        for name, rows in read_by_potential(drafts.rows, names):
            held_out, own_trained = split_values(track, rows, potentials[name])
            add_values(held_out)
            trained.append(own_trained)
    values = Values(names, read_in_chunks(drafts.values))
    tables = _headlines(track, values, Values(names, trained))
    headlines = [row for table in tables for row in table.to_dict("records")]
    write_table(pd.DataFrame(headlines, columns=SCORE_COLUMNS), drafts.headlines)
    scored_rows = (
        (name, _without(rows, trained_items(track, potentials[name])))
        for name, rows in read_by_potential(drafts.rows, names)
    )
    own = track.score_table(scored_rows, values) if track.score_file else None
    write_table(pd.DataFrame(own), drafts.scores)


def split_values(track: Track, rows: pd.DataFrame, potential: Potential) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A potential's long table, with its training items excluded; and those items' rows, still scored."""
    table = long_table(track.values(rows), potential.name, track.name, track.quantities)
    trained = table["item"].isin(trained_items(track, potential)) & table["state"].eq(SCORED)
    return table.assign(state=table["state"].mask(trained, EXCLUDED)), table[trained]


def _trained_problems(track: Track, potential: Potential) -> list[Problem]:
    message = "the potential was trained on it, so it is scored apart"
    return [Problem(item, exclusion=TRAINED_ON, message=message) for item in trained_items(track, potential)]


def _without(rows: pd.DataFrame, items: list[str]) -> pd.DataFrame:
    return rows[~rows.filter(_ITEM_COLUMNS).isin(items).any(axis=1)] if items else rows


def _headlines(track: Track, values: Values, trained: Values) -> Iterator[pd.DataFrame]:
    for view in map(values.named, track.headlines()):
        quantity, apart = view.quantity, score(trained.grid(view), view.quantity)
        yield score(values.grid(view), quantity).assign(
            potential=values.potentials,
            track=track.name,
            quantity=quantity.key,
            unit=quantity.unit,
            score=quantity.score,
            view=view.description,
            n_trained_on=apart["n"],
            error_trained_on=apart["error"],
        )
