"""A results folder, read from its tables alone: with no config, model or track."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from grainbench.campaign.plan import LATEST_PLAN, Plan
from grainbench.campaign.result_files import ERRORS, PREDICTIONS, SCORES, SUMMARY, VALUES, WARNINGS
from grainbench.campaign.results.folders import results_in
from grainbench.core.errors import NONE, InputError, unknown
from grainbench.core.files import SCORE_AGAIN, read_stamped, reading
from grainbench.core.grid import Grid, Values
from grainbench.core.hashing import digest
from grainbench.core.paths import RESULTS
from grainbench.core.potential import Potential, series_of
from grainbench.core.results import Json
from grainbench.core.tables import read_in_chunks, read_table
from grainbench.core.values import FAILED, UNSCORED, View


@dataclass(frozen=True)
class PublishedResults:
    folder: Path
    summary: Json
    potentials: dict[str, Potential]  # by name
    headlines: list[View]  # as `scores.csv` has them: a quantity may have one for each source

    @classmethod
    def open(cls, folder: Path, sources: Sequence[str] = ()) -> "PublishedResults":
        """Open the results folder that `folder` is or holds. With `sources`, keep only their scores."""
        if not (path := results_in(folder) / SUMMARY.name).is_file():
            raise InputError(
                f"{folder} holds no scores; run a campaign or `grainbench score`, or give --results"
            )
        summary = read_stamped(path)
        if "headlines" not in summary:
            raise InputError(f"{path} is from an earlier grainbench; {SCORE_AGAIN}, and computes nothing")
        with reading(path, SCORE_AGAIN):
            potentials = TypeAdapter(list[Potential]).validate_python(summary["potentials"])
            views = TypeAdapter(list[View]).validate_python(summary["headlines"])
        by_name = {potential.name: potential for potential in potentials}
        if sources and not any(view.source for view in views):
            raise InputError("these results have a single source of boundaries; leave out --source")
        if chosen := known_names("source", sources, [view.source for view in views if view.source]):
            views = [view for view in views if view.source in ("", *chosen)]
        return cls(path.parent, summary, by_name, views)

    @cached_property
    def series(self) -> dict[str, list[str]]:
        return series_of(self.potentials.values())

    @cached_property
    def warnings(self) -> pd.DataFrame:
        return read_table(self._file(WARNINGS))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.optional_table(PREDICTIONS.name, ["potential", "gb_id", "quantity"])

    def optional_table(self, name: str, columns: Sequence[str]) -> pd.DataFrame:
        """A table that an earlier release did not write. There it is empty, with these columns."""
        is_there = name in self.summary.get("files", ()) and (self.folder / name).is_file()
        return read_table(self.folder / name) if is_there else pd.DataFrame(columns=columns)

    @cached_property
    def is_outdated(self) -> bool:
        """Whether a campaign has started here since the scoring, so the scores may be an earlier model's."""
        latest = self.folder / LATEST_PLAN.relative_to(RESULTS)
        if not latest.exists() or digest(latest.read_text(encoding="utf-8")) == self.summary["plan"]:
            return False
        return bool(Plan.load(latest).digest != self.summary["plan"])  # the plan's format may be older

    def views(self, quantity: str) -> list[View]:
        """A quantity's headline views. Naming a score that is not an MAE needs the long table."""
        views = (view for view in self.headlines if view.quantity.key == quantity)
        return [view if view.quantity.score == "MAE" else self._values.named(view) for view in views]

    def scores(self, view: View, names: Sequence[str]) -> pd.DataFrame:
        """The rows of `scores.csv`, by potential."""
        with reading(self._file(SCORES), SCORE_AGAIN):
            table = self._scores
            own = table["quantity"].eq(view.quantity.key) & table["view"].fillna("").eq(view.description)
            return table[own].set_index("potential").loc[list(names)]

    def tried(self, view: View, names: Sequence[str]) -> bool:
        """Whether one of these potentials has a score, a prediction or a failure in the view."""
        predicts = view.quantity.shows_values and self.grid(view, names).has_state(UNSCORED).any()
        return bool(predicts or self.scores(view, names)[["n", "n_failed"]].any(axis=None))

    def grid(self, view: View, names: Sequence[str]) -> Grid:
        places = [self._values.potentials.index(name) for name in names]
        return self._values.grid(view).of_potentials(places)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """A row per potential and item that failed, under any quantity or protocol."""
        columns = ["potential", "track", "item", "state"]
        # Only the errors list what no score uses, such as a rigid cleave or a solute's weaker site.
        errors = (
            part.assign(state=part["error_class"].mask(part["error_class"] == NONE, part["exclusion"]))
            for part in read_in_chunks(self._file(ERRORS))
        )
        tables = chain(read_in_chunks(self._file(VALUES)), errors)
        parts = [part.loc[part["state"].isin(FAILED), columns] for part in tables]
        return pd.concat([pd.DataFrame(columns=columns), *parts]).drop_duplicates(columns[:-1])

    def chosen_potentials(self, names: Iterable[str], last: bool = False) -> list[str]:
        """The potentials named, or else all. With `last`, a series keeps only its last checkpoint."""
        chosen = known_names("potential", names, self.potentials)
        earlier = {name for members in self.series.values() for name in members[:-1]} if last else set()
        if chosen and earlier.intersection(chosen):
            raise InputError("give either --last or the name of an earlier checkpoint, not both")
        return chosen or [name for name in self.potentials if name not in earlier]

    def chosen_quantities(self, keys: Iterable[str], names: Sequence[str]) -> list[str]:
        """The quantities named, or else all that one of these potentials has `tried`."""
        predicted = set(self.predictions.loc[self.predictions["potential"].isin(names), "quantity"])
        tried = (
            view.quantity.key
            for view in self.headlines
            if view.quantity.key in predicted or self.tried(view, names)
        )
        known = dict.fromkeys(view.quantity.key for view in self.headlines)
        if chosen := known_names("quantity", keys, known) or list(dict.fromkeys(tried)):
            return chosen
        raise InputError(
            f"nothing is scored in {self.folder} for {', '.join(names)}; see `grainbench status`"
        )

    @cached_property
    def _scores(self) -> pd.DataFrame:
        table = read_table(self._file(SCORES))
        return table.assign(n_trained_on=table.get("n_trained_on", 0))  # an earlier release lacks it

    @cached_property
    def _values(self) -> Values:
        return Values(list(self.potentials), read_in_chunks(self._file(VALUES)))

    def _file(self, path: Path) -> Path:
        if not (own := self.folder / path.name).is_file():
            raise InputError(f"{own} does not exist; {SCORE_AGAIN}")
        return own


def known_names(kind: str, given: Iterable[str], known: Iterable[str]) -> list[str]:
    spellings, chosen = {name.lower(): name for name in known}, []
    for name in given:
        if name.lower() not in spellings:
            raise InputError(f"in these results: {unknown(kind, name, known)}")
        chosen.append(spellings[name.lower()])
    return list(dict.fromkeys(chosen))
