"""The process from which a run's jobs on this machine are forked, so that each library is imported once."""

import atexit
import gc
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from grainbench.runtime.server.forking import ADDRESS, serve_forks

if TYPE_CHECKING:
    from grainbench.campaign.jobs import Job

_FOR_EVERY_RUN = ("workflow.steps", "campaign.results.publish", "report.write")
_FOR_MODELS = ("runtime.server.serving", "runtime.optimisers.paired", "runtime.optimisers.plain")


def start_fork_server(jobs: Sequence["Job"]) -> None:
    """Start it for these unfinished jobs. Without it, as off Linux, each job starts a Python of its own."""
    from grainbench.potentials.process import environment_of_model, is_forkable

    if sys.platform != "linux":
        return
    adapters = {job.potential.spec.adapter for job in jobs if is_forkable(job.potential)}
    modules = [
        *_FOR_EVERY_RUN,
        *_FOR_MODELS * bool(adapters),
        *(f"runtime.adapters.{one}" for one in adapters),
    ]
    modules += [module for stage in {job.stage for job in jobs} for module in stage.slow_imports]
    folder = TemporaryDirectory(prefix="grainbench-")  # only its owner may open it
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(Path(folder.name, "socket")))
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-u",
                "-X",
                "faulthandler",
                "-m",
                __name__,
                str(listener.fileno()),
                *modules,
            ],
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment_of_model(threads=1),
        )
        os.environ[ADDRESS] = address
        atexit.register(_stop, server, folder)


def _stop(server: "subprocess.Popen[bytes]", folder: TemporaryDirectory[str]) -> None:
    with folder, suppress(subprocess.TimeoutExpired):
        server.communicate(timeout=2)


def _main(descriptor: str, *modules: str) -> None:
    gc.disable()
    for module in modules:
        with suppress(Exception):  # the job that needs it will say why
            getattr(import_module(f"grainbench.{module}"), "warm_up", lambda: None)()
    serve_forks(socket.socket(fileno=int(descriptor)), sys.stdin.fileno())
    os._exit(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])
