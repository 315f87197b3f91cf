"""Say which of an earlier release's relaxations a run will compute again, and why."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from grainbench.campaign.computed import computed_results, stored_outcome, stored_study
from grainbench.campaign.earlier_results import is_by_other_optimiser
from grainbench.campaign.plan import LATEST_PLAN, Plan, last_plan
from grainbench.core.paths import STORE
from grainbench.core.results import PLAIN, Failure, Result
from grainbench.stages.relaxation import Relaxing
from grainbench.stages.stable import STABLE

_LAST_EARLIER_FORMAT = 3
_BY_PLAIN = "used the `plain` optimiser"


def upgrade_sentences(plan: Plan) -> Iterator[str]:
    if not _held_earlier_plan():
        return
    if reasons := _reasons(plan):
        each = "; ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        count = reasons.total()
        yield (
            f"{count:,} stored relaxation{'s' * (count > 1)} will be computed again, so that a config has "
            f"one result whatever the folder's history: {each}."
        )
    if _BY_PLAIN in reasons:
        yield "`method: {optimiser: plain}` keeps the first release's results that kept their symmetry."
    last = last_plan()
    if last and last.as_stored and (count := sum(task.stage is STABLE for task in plan.tasks)):
        yield (
            f"The stable structure of {count:,} boundar{'ies' if count > 1 else 'y'} will be found. "
            "It takes the place of the unshifted build in each prediction, and as the host of solutes."
        )


def _held_earlier_plan() -> bool:
    for path in (LATEST_PLAN, *STORE.glob("plans/*.json")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(path.read_bytes())
            if stored["format_version"] <= _LAST_EARLIER_FORMAT or stored["as_stored"]:
                return True
    return False


def _reasons(plan: Plan) -> Counter[str]:
    reasons: Counter[str] = Counter()
    either = replace(plan, as_stored=True, method=plan.method.model_copy(update={"optimiser": None}))
    for results in computed_results(plan):
        study = stored_study(either, results.potential)
        jobs = (job for job in results.jobs if isinstance(job.stage, Relaxing) and job.stage.is_scored)
        stored = (stored_outcome(study, task) for job in jobs for task in results.remaining(job))
        # One relaxation may serve several tasks, and a rigid cleave is none.
        relaxations = {(one.seconds, one.atom_calls): one for one in stored if one and vars(one).get("algo")}
        reasons.update(_reason(one, plan.method.optimiser) for one in relaxations.values())
    return reasons


def _reason(stored: Result, optimiser: str | None) -> str:
    if is_by_other_optimiser(stored, optimiser):
        return "used the `preconditioned` optimiser" if optimiser == PLAIN else _BY_PLAIN
    return "had failed" if isinstance(stored, Failure) else "lost the symmetry of the start, which DFT kept"
