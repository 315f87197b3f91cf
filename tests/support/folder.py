"""A working folder, and the ways to run a campaign in it."""

import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

CALCULATORS = Path(__file__).with_name("calculators.py")


class Folder:
    """A user's working folder, in which the command line is run."""

    def __init__(self, path):
        self.path = path
        self.config = path / "my config.yaml"
        path.mkdir(parents=True, exist_ok=True)

    def write(self, config):
        YAML(typ="safe").dump(config, self.config)

    def command(self, *arguments):
        return [sys.executable, "-m", "grainbench", *map(str, arguments)]

    def cli(self, *arguments, status=0):
        done = subprocess.run(self.command(*arguments), cwd=self.path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def run(self, config=None, *arguments, status=0):
        """`grainbench run`, on this config or else the last one."""
        if config is not None:
            self.write(config)
        return self.cli("run", "--config", self.config, *(arguments or ("--cores", 2)), status=status)

    def table(self, name):
        path = self.path / "results" / name
        return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)

    def plan(self, config):
        from grainbench.campaign.planning import make_plan

        self.write(config)
        return make_plan(self.config)

    def run_jobs(self, config, report=False):
        """The campaign's own jobs and scoring, in order, without Snakemake's start-up time."""
        from grainbench.campaign.execute import RETRIES, run_job
        from grainbench.campaign.jobs import STAGES, jobs_of
        from grainbench.campaign.rollup import write_results
        from grainbench.report.write import write_report

        with chdir(self.path):
            plan = self.plan(config)
            plan.freeze()
            for job in sorted(jobs_of(plan), key=lambda job: STAGES.index(job.stage)):
                if not job.shard.exists():
                    assert run_job(plan, job.shard, RETRIES + 1, 1)
            write_results(plan)
            if report:
                write_report(plan)
        return plan

    def scripted(self, name, **behaviour):
        """A config entry for EMT with the behaviour of `calculators.Scripted`."""
        if not (self.path / CALCULATORS.name).exists():
            (self.path / CALCULATORS.name).write_bytes(CALCULATORS.read_bytes())
        return {
            "name": name,
            "adapter": "ase",
            "factory": "calculators:Scripted",
            "elements": ["Cu", "Ni", "Al"],
            "kwargs": behaviour,
        }

    def take_calls(self):
        """The formula of each call that a scripted calculator has had since this was last asked."""
        log = self.path / "calls.txt"
        calls = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return calls


def stalled_worker(folder, driver):
    """Wait until a scripted calculator stalls, and return its process's id."""
    note = folder.path / "stalled.txt"
    for _ in range(3000):
        if note.exists():
            worker = int(note.read_text())
            note.unlink()
            return worker
        assert driver.poll() is None, (folder.path / "driver.log").read_text()
        time.sleep(0.1)
    raise TimeoutError("no calculator stalled")
