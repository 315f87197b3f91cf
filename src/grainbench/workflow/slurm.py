"""Tell Snakemake's Slurm plugin that a job has ended, in the cases where it would wait for ever."""

import shlex
from logging import Logger

import snakemake_executor_plugin_slurm as plugin
from snakemake_executor_plugin_slurm.job_status_query import query_job_status, query_job_status_squeue


class JobStates:
    """Stands in for the plugin's status query, and answers with states that the plugin acts on."""

    def __init__(self) -> None:
        self._listed: set[str] = set()
        self._preempted: set[str] = set()

    async def __call__(self, command: str, logger: Logger) -> tuple[dict[str, str], float]:
        reported, seconds = await query_job_status(command, logger)
        if reported is None:
            # Given no answer at all, the plugin would lose track of every job in flight.
            return {}, 0.0
        # sacct says "CANCELLED by 1000".
        states = {job: state.partition(" ")[0] for job, state in reported.items()}
        program, *_, run_name = shlex.split(command)
        if program == "squeue":
            # squeue forgets a job soon after its end. UNKNOWN makes the plugin judge by the job's outputs.
            self._listed.update(states)
            states = dict.fromkeys(self._listed, "UNKNOWN") | states
        if new := {job for job, state in states.items() if state == "PREEMPTED"} - self._preempted:
            # sacct can report PREEMPTED for a job that is back in the queue, so the controller decides.
            queue, _ = await query_job_status(query_job_status_squeue(run_name), logger)
            for job in new:
                if queue is not None and queue.get(job, "PREEMPTED") == "PREEMPTED":
                    logger.warning(
                        f"Slurm preempted job {job} and did not requeue it, so it counts as cancelled."
                    )
                    self._preempted.add(job)
        return states | dict.fromkeys(self._preempted, "CANCELLED"), seconds


def notice_ended_jobs() -> None:
    """Replace the plugin's status query with `JobStates`, since the plugin has no hook for this."""
    plugin.query_job_status = JobStates()
