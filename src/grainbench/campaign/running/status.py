"""Each potential's progress. Only the store is read, so this works during a run too."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from rich import box
from rich.table import Table

from grainbench.campaign.computed import computed_results
from grainbench.campaign.jobs import bundles_of
from grainbench.campaign.plan import Plan, store_of
from grainbench.core.errors import FAILURE_CLASSES, NONE, UNSUPPORTED_ELEMENT
from grainbench.store.journal import in_flight


def task_counts(plan: Plan) -> dict[str, dict[str, int]]:
    """Per potential, its tasks by outcome: `done`, each class of failure, and `remaining`."""
    counts, total = {}, sum(bundle.count for bundle in bundles_of(plan))
    for results in computed_results(plan):
        stages = dict.fromkeys(job.stage for job in results.jobs)
        classes = Counter(error for stage in stages for error in results.table(stage)["error"].to_pylist())
        remaining = sum(len(results.remaining(job)) for job in results.jobs)
        classes[UNSUPPORTED_ELEMENT] = total - sum(job.n_tasks for job in results.jobs)
        failed = {name: classes[name] for name in FAILURE_CLASSES}
        counts[results.label] = {"done": classes[NONE], **failed, "remaining": remaining}
    return counts


def tasks_in_flight(plan: Plan) -> Iterator[str]:
    for potential in plan.potentials:
        journals = sorted(store_of(potential).glob("journals/*.jsonl"))
        for task, seconds in filter(None, map(in_flight, journals)):
            yield f"In flight: {potential.name}, {task}, for {timedelta(seconds=max(round(seconds), 0))}"


def status_table(counts: dict[str, dict[str, int]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("potential", overflow="fold")
    for outcome in next(iter(counts.values())):
        table.add_column(outcome, justify="right", no_wrap=True)
    for name, outcomes in counts.items():
        table.add_row(name, *(f"{count:,}" for count in outcomes.values()))
    table.caption = "A task is one crystal, build, scan, relaxation or rigid cleave."
    return table
