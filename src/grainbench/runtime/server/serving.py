"""The model's own process: load once, then answer requests.

Whatever the model does here, even a segfault, the job survives to record the failure.
"""

import faulthandler
import os
import signal
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from grainbench.core.engine import Loaded
from grainbench.core.errors import ENV_FLAKE
from grainbench.core.results import Failure, Json
from grainbench.runtime.faults import as_failure
from grainbench.runtime.model import Model, load_model
from grainbench.runtime.pool import Pool
from grainbench.runtime.server.heartbeat import Heartbeat
from grainbench.runtime.server.imports import ImportWatch
from grainbench.runtime.server.inspection import package_version
from grainbench.runtime.server.outputs import Outputs, OutputWatch
from grainbench.runtime.server.wire import Reply, send


def serve(descriptor: int) -> None:
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    faulthandler.register(signal.SIGUSR1)  # so that the log shows where a model hangs
    with Connection(descriptor) as job:
        first = job.recv()
        watch = ImportWatch(first["spec"].directory, first["files"], first["versions"])
        try:
            model = _load(first)
        except Exception as exception:
            traceback.print_exc()
            # Nothing was computed, so this is a machine fault, and the next run tries again.
            failure = Failure(
                error=ENV_FLAKE, message=f"the model did not load: {as_failure(exception).message}"
            )
            send(Reply({0: failure}, watch.news()), job)
            return
        loaded = Loaded(
            device=str(model.device),
            elements=list(model.elements or ()) or None,
            warning=model.warning,
            shares_calls=model.shares_calls,
        )
        send(Reply({0: loaded}, watch.news()), job)
        pool = Pool(model, Heartbeat()) if first["logs_calls"] else Pool(model)
        with suppress(EOFError):  # the job has no more to ask
            while True:
                send(Reply(pool.advance(job.recv()), watch.news()), job)


def _load(request: Json) -> Model:
    # Results are filed under the fingerprint taken at planning, so what is loaded must still match it.
    for package, version in request["versions"].items():
        if (found := package_version(package)) != version:
            raise ImportError(
                f"{package} is {found or 'missing'}, but was {version} when the run was planned"
            )
    spec = request["spec"]
    watch = OutputWatch(Outputs(Path(request["outputs"])), spec)
    model = load_model(spec)
    watch.check_after_loading(request["files"])
    return model


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
