"""The rules' inputs and outputs. Which job waits for which follows from the stages' own `needs`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from grainbench.campaign.jobs import Job
from grainbench.campaign.plan import Plan
from grainbench.campaign.planning.outside_tracks import outside_stages
from grainbench.campaign.result_files import Drafts, drafts_folder, published_files, report_files
from grainbench.core.paths import RESULTS, STORE
from grainbench.core.stage import with_needs
from grainbench.tracks.catalogue import BUILT_IN

_JOB = "{potential}/shards/{stage}-{group}-{hash}"
_NOTHING = "(?!)"


class Files:
    job_log = f"{RESULTS}/logs/{_JOB.replace('/shards', '')}.log"

    def __init__(self, plan: Plan, jobs: Iterable[Job]) -> None:
        self.plan = plan
        self.tables = [*map(str, published_files(plan))]
        self.report = [*map(str, report_files(plan))]
        self.stamp = str(plan.scored_stamp)
        self._jobs: defaultdict[str, dict[str, Job]] = defaultdict(dict)
        for job in jobs:
            self._jobs[job.potential.fingerprint].setdefault(job.hash, job)

    def job(self, wildcards: Any) -> Job:
        return self._jobs[wildcards.potential][wildcards.hash]

    @staticmethod
    def shard(*stages: str) -> str:
        """The pattern of the shard that a job of any of these stages writes."""
        return f"{STORE}/{_JOB}.parquet".replace("{stage}", f"{{stage,{'|'.join(stages) or _NOTHING}}}")

    def needed(self, *stages: str) -> Callable[[Any], list[str]]:
        """The shards of these stages, or of any, that a job waits for."""

        def shards(wildcards: Any) -> list[str]:
            upstream = self.job(wildcards).upstream(self._jobs[wildcards.potential].values())
            return [str(job.shard) for job in upstream if job.stage.name in stages or not stages]

        return shards

    def all_shards(self, *stages: str) -> list[str]:
        jobs = (job for own in self._jobs.values() for job in own.values())
        return [str(job.shard) for job in jobs if job.stage.name in stages]

    def rows(self, track: str) -> list[str]:
        return [*map(str, Drafts(drafts_folder(self.plan), track).tabulated)]

    def scores(self, track: str) -> list[str]:
        return [*map(str, Drafts(drafts_folder(self.plan), track).scored)]

    @property
    def every_tracks_drafts(self) -> list[str]:
        return [
            path for track in self.plan.tracks for path in self.rows(track.name) + self.scores(track.name)
        ]

    @property
    def outside_stages(self) -> list[str]:
        return [stage.name for stage in outside_stages(self.plan)]

    @property
    def outside_tracks(self) -> str:
        """The names of the user's own tracks, as a wildcard constraint."""
        return "|".join(track.name for track in self.plan.tracks if track.name not in BUILT_IN) or _NOTHING

    def shards_of_track(self, wildcards: Any) -> list[str]:
        (track,) = (track for track in self.plan.tracks if track.name == wildcards.track)
        listed = {task.stage.name for task in with_needs(track.tasks())}
        return self.all_shards(*listed, *(bundle.stage.name for bundle in track.bundles()))
