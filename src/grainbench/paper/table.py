"""The scores as rows of plain text, a block for each quantity. `markup` sets them."""

from dataclasses import dataclass
from typing import Any

from grainbench.paper.choice import Choice, capitalised, decimals_for, interval, number
from grainbench.stats.uncertainty import MIN_BOUNDARIES

COLUMNS = ("Potential", "n", "Failed", "Error", "95 % interval", "Bias")
_MARKS = {
    "†": "Scored on fewer or other items than the unmarked rows, so its error does not rank it.",
    "‡": "Not trained on PBE, as the built-in reference is.",
    "¶": "Without the boundaries that it was trained on.",
}


@dataclass(frozen=True)
class Row:
    label: str
    marks: str
    figures: tuple[str, ...]


@dataclass(frozen=True)
class Block:
    heading: str
    rows: list[Row]


@dataclass(frozen=True)
class ScoreTable:
    caption: str
    blocks: list[Block]
    notes: dict[str, str]  # by mark


def score_table(choice: Choice) -> ScoreTable:
    """Potentials keep their order, and no row is bold: the lowest error may be within noise of the next."""
    warned = choice.results.warnings.query("potential in @choice.names")
    kinds = ", ".join(warned["kind"].unique()).replace("_", " ")
    notes = _MARKS | {"§": f"Has a warning ({kinds})."}

    def row(scores: Any, decimals: int) -> Row:
        name = scores.Index
        flags = (
            scores.differs,
            choice.results.potentials[name].theory_warning,
            scores.n_trained_on,
            name in set(warned["potential"]),
        )
        figures = (
            *(str(scores.n), str(scores.n_failed), number(scores.error, decimals)),
            *(interval(scores.error_low, scores.error_high, decimals), number(scores.bias, decimals, "+")),
        )
        return Row(
            choice.labels[name], "".join(mark for mark, on in zip(notes, flags, strict=True) if on), figures
        )

    blocks = []
    for view in (view for key in choice.quantities for view in choice.views(key)):
        scores = choice.scores(view)
        heading = f"{capitalised(view.quantity.name)}, {view.quantity.score} in {view.quantity.unit}"
        decimals = decimals_for(scores["error"])
        rows = [row(one, decimals) for one in scores.itertuples()]
        blocks.append(Block(heading + f" ({view.description})" * bool(view.description), rows))
    used = {mark for block in blocks for one in block.rows for mark in one.marks}
    return ScoreTable(_caption(choice), blocks, {mark: note for mark, note in notes.items() if mark in used})


def _caption(choice: Choice) -> str:
    bucketed = any(
        view.quantity.score == "mean RMSE" for key in choice.quantities for view in choice.views(key)
    )
    sentences = (
        choice.partial_note,
        f"Errors against DFT, from grainbench {choice.results.summary['grainbench_version']}.",
        "Each is over n items, without those that failed. The bias is the mean of potential minus DFT.",
        "A mean RMSE is taken within each boundary, and averaged over the items." * bucketed,
        "Intervals are by the jackknife over the elements, or within a single element over its boundaries or "
        f"other items, of which they need {MIN_BOUNDARIES}.",
    )
    return " ".join(filter(None, sentences))
