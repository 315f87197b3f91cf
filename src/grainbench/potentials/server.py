"""The model's own process: load once, then answer requests, one JSON line each.

Whatever the model does here, even a segfault, the job that asked lives on to record it.
"""

from __future__ import annotations

import json
import os
import threading
import time
import traceback
from pathlib import Path

from grainbench.errors import ENV_FLAKE, NONE
from grainbench.potentials.inspection import package_version
from grainbench.potentials.model import ModelSpec, load_model, sha256_of
from grainbench.simulate.engine import LocalEngine
from grainbench.simulate.records import Record, Relaxation, as_failure, decode


def serve(requests_fd: int, answers_fd: int) -> None:
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    with os.fdopen(requests_fd) as requests, os.fdopen(answers_fd, "w", buffering=1) as answers:
        try:
            engine = _load(json.loads(requests.readline()))
        except Exception as exception:
            traceback.print_exc()
            # Nothing was computed, so nothing is held against the model: the next run tries again.
            message = f"the model did not load: {as_failure(exception)}"
            print(json.dumps({"error": ENV_FLAKE, "message": message}), file=answers)
            return
        model = engine.model
        elements = None if model.elements is None else list(model.elements)
        print(json.dumps({"error": NONE, "device": str(model.device), "elements": elements}), file=answers)
        for line in requests:
            print(json.dumps(_answer(engine, json.loads(line))), file=answers)


def _load(request: Record) -> LocalEngine:
    # Results are filed under the fingerprint taken at planning, so what is loaded must still match it.
    for package, version in request["versions"].items():
        if (found := package_version(package)) != version:
            raise ImportError(
                f"{package} is {found or 'missing'}, but was {version} when the run was planned"
            )
    model = load_model(ModelSpec(**request["spec"]))
    for path, sha256 in request["files"].items():
        if sha256_of(Path(path)) != sha256:
            raise OSError(f"{path} has changed since the run was planned")
    return LocalEngine(model)


def _answer(engine: LocalEngine, request: Record) -> Record:
    structures = [decode(structure) for structure in request["structures"]]
    if request["call"] == "relax":
        return engine.relax(structures[0], Relaxation(**request["how"]))
    if request["call"] == "derivatives":
        return engine.derivatives(structures[0])
    return engine.energies(structures)


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
