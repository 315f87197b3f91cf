"""The paths of the files that a campaign writes in `results/`."""

from pathlib import Path

from grainbench.campaign.plan import Plan
from grainbench.core.paths import RESULTS, STORE

SUMMARY = RESULTS / "campaign.json"
VALUES = RESULTS / "values.parquet"
SCORES = RESULTS / "scores.csv"
ERRORS = RESULTS / "errors.parquet"
WARNINGS = RESULTS / "warnings.csv"
BULK_TABLE = RESULTS / "bulk.csv"
COMPARISONS = RESULTS / "comparisons.csv"
SERIES = RESULTS / "series.csv"
PREDICTIONS = RESULTS / "predictions.csv"
PAGE = RESULTS / "report.html"
LEADERBOARD = STORE / "leaderboard.json"


def published_files(plan: Plan) -> list[Path]:
    own = (name for track in plan.tracks_with_files for name in (*track.row_files, track.score_file))
    return [*(RESULTS / name for name in own if name), VALUES, SCORES, ERRORS, WARNINGS, BULK_TABLE, SUMMARY]


def report_files(plan: Plan) -> list[Path]:
    own = (name for track in plan.tracks_with_files for name in track.report_files)
    return [*(RESULTS / name for name in own), COMPARISONS, SERIES, PREDICTIONS, LEADERBOARD, PAGE]


class Drafts:
    """One track's tables, which wait here until every track's can be published together."""

    def __init__(self, folder: Path, track: str) -> None:
        self.rows = folder / f"{track}.rows.parquet"
        self.problems = folder / f"{track}.problems.parquet"
        self.warnings = folder / f"{track}.warnings.json"
        self.values = folder / f"{track}.values.parquet"
        self.headlines = folder / f"{track}.headlines.parquet"
        self.scores = folder / f"{track}.scores.parquet"

    @property
    def tabulated(self) -> list[Path]:
        return [self.rows, self.problems, self.warnings]

    @property
    def scored(self) -> list[Path]:
        return [self.values, self.headlines, self.scores]


def drafts_folder(plan: Plan) -> Path:
    return STORE / "drafts" / plan.digest
