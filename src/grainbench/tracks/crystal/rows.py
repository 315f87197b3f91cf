"""One potential's row for each measure of each crystal, and its part of the long table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from grainbench.core.boundary import Boundary, Parent
from grainbench.core.errors import NONE, UNSUPPORTED_ELEMENT
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Excluded, Failure, Result
from grainbench.core.track import Problem
from grainbench.core.values import EXCLUDED, OUTLIER, PENDING, SCORED, UNSCORED
from grainbench.tracks.crystal.quantities import measures_of, quantity_of
from grainbench.tracks.crystal.references import why_none
from grainbench.tracks.crystal.stage import CRYSTAL, Measured
from grainbench.tracks.crystal.surfaces import face_energy

_NOT_CLEAVED = "not_cleaved"


class Line(NamedTuple):
    """What every potential has a row for. A surface has the boundary that is cleaved for it, if any is."""

    parent: Parent
    measure: str
    reference: float | None
    boundary: Boundary | None = None

    @property
    def item(self) -> str:
        return f"{self.parent.item}:{self.measure}"


class _Reading(NamedTuple):
    value: float
    state: str
    reason: str = ""
    code: str = ""


def crystal_rows(lines: Sequence[Line], results: PotentialResults) -> pd.DataFrame:
    outcomes = {
        parent: {kind: results.outcome(task) for kind, task in CRYSTAL.tasks_of(parent).items()}
        for parent in {line.parent for line in lines}
    }
    rows = []
    for line in lines:
        parent, (value, state, reason, code) = line.parent, _reading(line, outcomes[line.parent], results)
        if state == SCORED and line.reference is None:
            state, reason = UNSCORED, reason or why_none(parent, line.measure)
        identity = (parent.element, parent.family, parent.prototype, line.measure)
        rows.append(
            (*identity, value, quantity_of(line.measure).unit, line.reference, state, reason, line.item, code)
        )
    columns = ["element", "family", "prototype", "quantity", "value", "unit", "reference", "state", "reason"]
    table = pd.DataFrame(rows, columns=[*columns, "_item", "_code"])
    return table.astype(dict.fromkeys(table, str) | {"value": float, "reference": float})


def _reading(line: Line, outcomes: Mapping[str, Result | None], results: PotentialResults) -> _Reading:
    kind = measures_of(line.parent).get(line.measure)
    if not (kind or line.boundary):
        return _Reading(np.nan, EXCLUDED, "no boundary of this campaign is cleaved along it", _NOT_CLEAVED)
    found = face_energy(line.boundary, "cleaved", results) if line.boundary else outcomes[str(kind)]
    if isinstance(found, float):
        return _Reading(found, SCORED)
    if isinstance(found, Failure):
        return _Reading(np.nan, found.error, found.message)
    if isinstance(found, Excluded):
        return _Reading(np.nan, EXCLUDED, f"its boundary is not cleaved: {found.exclusion}", found.exclusion)
    if not isinstance(found, Measured):
        return _Reading(np.nan, PENDING)
    if found.lack:
        return _Reading(np.nan, OUTLIER, str(found.reason), found.lack)
    instability = found.instability if kind == "elastic" else None
    return _Reading(found.values[line.measure], SCORED, f"unstable: {instability}" if instability else "")


def crystal_values(rows: pd.DataFrame) -> pd.DataFrame:
    names = {"_item": "item", "family": "subset"} | {
        name: name for name in ("element", "value", "reference", "state")
    }
    scored_as = [quantity_of(measure).key for measure in rows["quantity"]]
    return rows[list(names)].rename(columns=names).assign(quantity=scored_as)


def crystal_problems(rows: pd.DataFrame) -> Iterator[Problem]:
    """A measure with no reference is left out: most have none, and `crystal.csv` says so."""
    unsupported = set()
    for row in rows[~rows["state"].isin([SCORED, UNSCORED, PENDING])].to_dict("records"):
        if row["state"] != UNSUPPORTED_ELEMENT:
            error = NONE if row["_code"] else row["state"]
            yield Problem(row["_item"], error_class=error, exclusion=row["_code"], message=row["reason"])
        elif (crystal := row["_item"].partition(":")[0]) not in unsupported:
            unsupported.add(crystal)
            yield Problem(crystal, error_class=UNSUPPORTED_ELEMENT, message=row["reason"])
