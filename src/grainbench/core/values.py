"""The long table, with a row per potential, item and quantity of every track, and the views that score it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from grainbench.core.errors import DIVERGED, ENV_FLAKE, STEP_CAP, UNSUPPORTED_ELEMENT
from grainbench.core.results import Excluded, Failure, Result

ALL = "__all__"  # in a table, stands for every potential, element or partition together

# `protocol` and `basis` distinguish an item's rows for one quantity. `sample` is the item's
# boundary, and `subset` its family or partition. A track may leave those four out.
VALUE_LABELS = ("potential", "track", "quantity", "protocol", "basis", "item", "element", "sample", "subset")
# An item may be a curve, with a row for each of its points. Any other row has no `x`.
VALUE_COLUMNS = (*VALUE_LABELS, "value", "reference", "state", "x")

SCORED = "scored"
UNSCORED = "unscored"  # a valid value that has no trustworthy reference
EXCLUDED = "excluded"  # by the method or the basis, through no fault of the potential
OUTLIER = "outlier"  # converged, to a value that cannot be right
PENDING = "pending"
TRAINED_ON = "trained_on"  # not a state: one reason for `excluded`
COMPUTED = (SCORED, UNSCORED)  # the states of a valid value
FAILED = (DIVERGED, STEP_CAP, ENV_FLAKE, OUTLIER)
STATES = (SCORED, UNSCORED, EXCLUDED, PENDING, UNSUPPORTED_ELEMENT, *FAILED)


def state_of(outcome: Result | None) -> str:
    if isinstance(outcome, Failure):
        return outcome.error
    return PENDING if outcome is None else EXCLUDED if isinstance(outcome, Excluded) else SCORED


@dataclass(frozen=True)
class Axis:
    """The x axis of a curve."""

    name: str
    unit: str = ""

    @property
    def title(self) -> str:
        return self.name + f" ({self.unit})" * bool(self.unit)


@dataclass(frozen=True)
class Quantity:
    key: str  # in tables; no two tracks share one
    name: str
    symbol: str
    unit: str
    floor: float = 0.0  # the uncertainty of the reference values
    # An RMSE is taken in each bucket, the items of one sample and subset, and averaged over the items.
    # `Values.named` gives the name of that score in one view.
    score: Literal["MAE", "RMSE", "mean RMSE"] = "MAE"
    # The headings of other columns of `stats.scores.score` to show beside the score.
    beside: Mapping[str, str] = field(default_factory=lambda: {"bias": "bias", "pearson": "r"}, hash=False)
    noun: tuple[str, str] = ("item", "items")
    # The columns of `Track.labels` to break the errors down by, each with its title.
    groupings: Mapping[str, str] = field(default_factory=dict, hash=False)
    exported_as: tuple[str, str] | None = None  # the columns of value and reference in an export's index
    resolution: float = 0.0  # two relaxations of one model can differ by this much, so a smaller gap is a tie
    # Makes each item a curve. A curve's error is the mean absolute error of its points that have a reference.
    x: Axis | None = None
    predicted: bool = False  # whether to show the values that have no reference; a curve's always are

    @property
    def shows_values(self) -> bool:
        return self.predicted or self.x is not None


@dataclass(frozen=True)
class View:
    """The rows of the long table that make one score."""

    quantity: Quantity
    keys: Mapping[str, str] = field(default_factory=dict, hash=False)  # the toggles that choose this view
    protocol: str = ""
    basis: str = ""
    subsets: tuple[str, ...] | None = None  # None for all
    # Keep only the items that count for every potential of the campaign that has their elements.
    common: bool = False

    @property
    def source(self) -> str:
        """The source of boundaries. Empty if the campaign has only one."""
        return self.keys.get("source", "")

    @property
    def on_source(self) -> str:
        """Words to follow the quantity's name."""
        return f" on {self.source}" if self.source else ""

    @property
    def description(self) -> str:
        return ", ".join(f"{key} {'all' if value == ALL else value}" for key, value in self.keys.items())


@dataclass(frozen=True)
class Board:
    """A table of the leaderboard. The report opens on the first section that has a score."""

    title: str
    sections: Mapping[str, View]  # each section is ranked separately
    section_heading: str = ""
    # Extra columns: by heading, the view whose error is shown in each section.
    also: Mapping[str, Mapping[str, View]] = field(default_factory=dict)
    omitted: tuple[str, ...] = ()  # columns of the quantity's `beside` to drop, to make room for `also`
