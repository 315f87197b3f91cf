"""What the rules run. Not for users: `grainbench` is the command line."""

import argparse
import sys
from pathlib import Path

from grainbench.campaign.execute import run_job
from grainbench.campaign.plan import Plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path)
    parser.add_argument("--shard", type=Path, help="the shard to compute; without it, write the scores")
    parser.add_argument("--report", action="store_true", help="write the report from the scores")
    parser.add_argument("--attempt", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    plan = Plan.thaw(given.plan)
    if given.report:
        from grainbench.report.write import write_report

        write_report(plan)
    elif given.shard is None:
        from grainbench.campaign.rollup import write_results

        write_results(plan)
    elif not run_job(plan, given.shard, given.attempt, given.threads):
        sys.exit("An env_flake is tried again in a new job; what this one finished is kept.")


if __name__ == "__main__":
    main()
