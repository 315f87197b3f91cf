"""A track is one question put to every potential: its tasks, its rows, and its part of the long table.

Only `name`, `quantities`, `tasks` and `rows` are required. The Snakefile imports every track, so a
track imports pandas and SciPy only in the methods that use them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from grainbench.core.boundary import Boundary, Parent, parents_of
from grainbench.core.config import Section
from grainbench.core.errors import NONE
from grainbench.core.method import Method
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Excluded, Failure, Json
from grainbench.core.stage import AnyTask, Bundle, TaskRunner
from grainbench.core.values import Board, Quantity, View

if TYPE_CHECKING:
    import pandas as pd

    from grainbench.core.grid import Values

CrystalCheck = Callable[[Parent, TaskRunner], Iterable[ModelWarning]]


@dataclass(frozen=True)
class Scope:
    """What all of a campaign's tracks share."""

    boundaries: tuple[Boundary, ...]
    method: Method

    @property
    def parents(self) -> list[Parent]:
        return parents_of(self.boundaries)

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(boundary.source for boundary in self.boundaries))


class Problem(NamedTuple):
    """A failed or excluded item, as `errors.parquet` lists it."""

    item: str
    structure_id: str = ""
    protocol: str = ""
    error_class: str = NONE
    exclusion: str = ""
    message: str = ""


@dataclass(frozen=True)
class ExportItem:
    """The relaxations behind one item of the long table, for `grainbench export`."""

    name: str
    item: str
    tasks: Sequence[tuple[str, AnyTask]]  # each with the kind of its cell
    boundary: Boundary | None = None
    structure_id: str = ""


@dataclass(frozen=True)
class Findings:
    """What a track adds when the report is made."""

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # its `report_files`
    page: Json = field(default_factory=dict)  # for its `script`
    lines: Sequence[str] = ()  # for the terminal, under the leaderboard


@dataclass(frozen=True)
class Track(ABC):
    """A subclass's own fields are what `planned` decided. They are frozen with the plan, as JSON."""

    scope: Scope

    name: ClassVar[str]  # lower-case letters
    quantities: ClassVar[tuple[Quantity, ...]]
    settings: ClassVar[type[Section]] = Section  # the keys that it adds to the config
    toggles: ClassVar[tuple[str, ...]] = ()  # the keys of its views
    row_files: ClassVar[tuple[str, ...]] = ()  # in results/, for `rows`
    score_file: ClassVar[str | None] = None  # likewise for `score_table`
    report_files: ClassVar[tuple[str, ...]] = ()
    script: ClassVar[Path | None] = None  # JavaScript that draws its own parts of the report
    export_state: ClassVar[str | None] = None  # the `--state` that asks for its relaxed cells

    # Planning

    @classmethod
    def planned(cls, scope: Scope, config: Any, directory: Path, reference: Sequence[Boundary]) -> Track:
        """Refuses bad input. `config` has the keys of `settings`, and its paths start at `directory`."""
        return cls(scope)

    @classmethod
    def is_default(cls, config: Any) -> bool:
        """Whether a config without `tracks` runs it."""
        return True

    @classmethod
    def uses_boundaries(cls, config: Any) -> bool:
        return True

    def beside(self, others: Sequence[Track]) -> Track:
        """Itself, with a note of any of the other tracks' results that it will read."""
        return self

    @classmethod
    def early_warnings(cls, scope: Scope, config: Any, directory: Path) -> CrystalCheck:
        """A way to find those of its `warnings` that cost little enough for `grainbench check`."""
        return lambda parent, runner: ()

    @abstractmethod
    def tasks(self) -> Iterable[AnyTask]:
        """For a potential that has every element. What they need is planned with them."""

    def bundles(self) -> Iterable[Bundle]:
        """More tasks, too many to list while planning."""
        return ()

    def facts(self) -> Json:
        """Its settings, for `campaign.json` and for shipped results."""
        return {}

    # Scoring

    @abstractmethod
    def rows(self, results: PotentialResults) -> pd.DataFrame:
        """Its own table for one potential. Columns that start with `_` stay out of `row_files`."""

    def problems(self, results: PotentialResults, rows: pd.DataFrame) -> Iterable[Problem] | pd.DataFrame:
        outcomes = {task: results.outcome(task) for task in self.tasks()}
        return [
            Problem(task.item, error_class=outcome.error, message=outcome.message)
            if isinstance(outcome, Failure)
            else Problem(task.item, exclusion=outcome.exclusion)
            for task, outcome in outcomes.items()
            if isinstance(outcome, Failure | Excluded)
        ]

    def warnings(self, results: PotentialResults, rows: pd.DataFrame) -> Iterable[ModelWarning]:
        """They stand beside each of its scores."""
        return ()

    def values(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One potential's part of the long table: item, element, quantity, value, reference and state."""
        return rows

    def score_table(self, rows: Iterator[tuple[str, pd.DataFrame]], values: Values) -> pd.DataFrame:
        """Its `score_file`, from each potential's rows or from the long table."""
        raise NotImplementedError

    def views(self) -> Sequence[View]:
        return self.headlines()

    def headlines(self) -> Sequence[View]:
        """The views that `scores.csv` gives: one for each quantity, or one for each source of it."""
        return [View(quantity) for quantity in self.quantities]

    # Showing

    def boards(self) -> Sequence[Board]:
        return [
            Board(f"{view.quantity.name} ({view.quantity.unit}) against the reference", {"": view})
            for view in self.headlines()
        ]

    def shown_settings(self) -> Json:
        """For the report: what it ran with, under the config's keys."""
        return self.facts()

    def labels(self) -> pd.DataFrame | None:
        """By item, any of `name`, `detail`, `gb_id` and the columns of its quantities' `groupings`.

        `problem_item` is what its `problems` call an item, if that is something else.
        """
        return None

    def findings(self, all_results: Sequence[PotentialResults], values: Values) -> Findings:
        """`all_results` are those of `values`, the shipped ones among them."""
        return Findings()

    def export_items(self) -> Iterable[ExportItem]:
        return ()

    def picked(
        self, export_item: ExportItem, results: PotentialResults, protocol: str
    ) -> Sequence[tuple[str, AnyTask]]:
        """Those of its tasks whose results this protocol reports."""
        return export_item.tasks
