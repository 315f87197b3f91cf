"""The model's own process: load once, then answer requests, one JSON line each.

Whatever the model does here, even a segfault, the job that asked lives on to record it.
"""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import threading
import time
import traceback
from pathlib import Path

from grainbench.core.engine import Ended, Loaded, Relaxation
from grainbench.core.errors import ENV_FLAKE
from grainbench.core.potential import ModelSpec
from grainbench.core.results import Failure, Json, Result, decode, to_json
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.faults import Raised, as_failure
from grainbench.runtime.imports import ImportWatch
from grainbench.runtime.inspection import package_version
from grainbench.runtime.model import load_model
from grainbench.runtime.outputs import Outputs, OutputWatch


def serve(requests_fd: int, answers_fd: int) -> None:
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    faulthandler.register(signal.SIGUSR1)  # so that the log shows where a model hangs
    with os.fdopen(requests_fd) as requests, os.fdopen(answers_fd, "w", buffering=1) as answers:
        first = json.loads(requests.readline())
        watch = ImportWatch(first["spec"]["directory"], first["files"], first["versions"])

        def send(answer: Result) -> None:
            about = {"raised": isinstance(answer, Raised), "imported": watch.news()}
            print(json.dumps(to_json(answer) | about), file=answers)

        try:
            engine = _load(first)
        except Exception as exception:
            traceback.print_exc()
            # Nothing was computed, so nothing is held against the model: the next run tries again.
            send(Failure(error=ENV_FLAKE, message=f"the model did not load: {as_failure(exception).message}"))
            return
        model = engine.model
        send(
            Loaded(
                device=str(model.device),
                elements=list(model.elements or ()) or None,
                warning=model.warning,
                relaxes_together=model.relaxes_together,
            )
        )
        for line in requests:
            send(_answer(engine, json.loads(line)))


def _load(request: Json) -> LocalEngine:
    # Results are filed under the fingerprint taken at planning, so what is loaded must still match it.
    for package, version in request["versions"].items():
        if (found := package_version(package)) != version:
            raise ImportError(
                f"{package} is {found or 'missing'}, but was {version} when the run was planned"
            )
    spec = ModelSpec(**request["spec"])
    watch = OutputWatch(Outputs(Path(request["outputs"])), spec)
    model = load_model(spec)
    watch.check_after_loading(request["files"])
    return LocalEngine(model)


def _answer(engine: LocalEngine, request: Json) -> Result:
    structures = [decode(structure) for structure in request["structures"]]
    if request["call"] == "relax":
        return engine.relax(structures[0], Relaxation(**request["how"]))
    if request["call"] == "relax_some":
        hows = (Relaxation(**how) for how in request["hows"].values())
        ended = engine.relax_some(dict(zip(request["hows"], zip(structures, hows, strict=True), strict=True)))
        return Ended(outcomes={name: to_json(outcome) for name, outcome in ended.items()})
    if request["call"] == "derivatives":
        return engine.derivatives(structures[0])
    return engine.energies(structures)


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
