"""The steps that the rules run. Not for users: `grainbench` is the command line."""

import argparse
import sys
import time
from pathlib import Path

from grainbench.campaign.jobs import jobs_of
from grainbench.campaign.loaded_code import notes_of
from grainbench.campaign.model_notes import observed_process
from grainbench.campaign.plan import Plan, store_of
from grainbench.campaign.result_files import drafts_folder
from grainbench.campaign.running.execute import run_job
from grainbench.core.errors import plain_errors
from grainbench.core.startup import collect_garbage_seldom


@plain_errors()
def main(arguments: list[str]) -> None:
    collect_garbage_seldom()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path)
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--shard", type=Path, help="compute this shard")
    step.add_argument("--publish", action="store_true", help="write the tables from the tracks' scores")
    step.add_argument("--report", action="store_true", help="write the report from the tables")
    parser.add_argument("--tabulate", metavar="TRACK", help="make its rows from the shards")
    parser.add_argument("--score", metavar="TRACK", help="score its rows")
    parser.add_argument("--attempt", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args(arguments)
    plan = Plan.load(given.plan)
    if given.shard:
        _compute(plan, given.shard, given.attempt, given.threads)
    elif given.report:
        from grainbench.report.write import write_report

        write_report(plan)
    else:
        _score(plan, given)


def _compute(plan: Plan, shard: Path, attempt: int, threads: int) -> None:
    started = time.perf_counter()
    siblings = jobs_of(plan, [one for one in plan.potentials if store_of(one) == shard.parents[1]])
    job = next(job for job in siblings if job.shard == shard)
    with observed_process(plan, job.potential, threads) as engine:
        # The store may hold results, and no note of the code that they came from.
        if job.stage.uses_model and not notes_of(job.potential).exists():
            engine.load()
        if not run_job(plan, job, siblings, engine, attempt):
            sys.exit("An env_flake is tried again in a new job; what this one finished is kept.")
    print(
        f"{time.perf_counter() - started:.2f} s in all: {engine.load_seconds:.2f} s to load the model, "
        f"{engine.model_seconds:.2f} s inside it"
    )


def _score(plan: Plan, given: argparse.Namespace) -> None:
    # A job that computes should not pay for importing pandas.
    from grainbench.campaign.results.publish import Progress, publish
    from grainbench.campaign.results.scoring import score_track, tabulate

    tracks, folder = {track.name: track for track in plan.tracks}, drafts_folder(plan)
    if given.tabulate:
        tabulate(plan, tracks[given.tabulate], folder)
    if given.score:
        score_track(plan, tracks[given.score], folder)
    if given.publish:
        publish(plan, folder, Progress())
