"""An engine whose model lives in a child process, in the potential's own interpreter."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import IO, Any, Protocol

from ase import Atoms

from grainbench.core.engine import Derivatives, Ended, Energies, Loaded, Relaxation
from grainbench.core.errors import DIVERGED, ENV_FLAKE
from grainbench.core.paths import PACKAGE
from grainbench.core.potential import Potential
from grainbench.core.results import Excluded, Failure, Json, R, Relaxed, encode, from_json
from grainbench.potentials.named_files import outputs_of
from grainbench.runtime.faults import Raised

# Makes this one package importable, without the rest of the site-packages that it lies in.
_BOOTSTRAP = """
import atexit, gc, importlib.util, sys
sys.path[:] = filter(None, sys.path)
spec = importlib.util.spec_from_file_location("grainbench", sys.argv[1])
sys.modules["grainbench"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["grainbench"])
gc.disable()  # while importing only: a model's own garbage may hold much memory
from grainbench.runtime.server import serve
gc.freeze()
gc.enable()
atexit.register(gc.freeze)
serve(int(sys.argv[2]), int(sys.argv[3]))
"""
# These come from outside: the kernel's out-of-memory killer, the scheduler or the user.
_OUTSIDE_SIGNALS = (
    signal.SIGKILL,
    signal.SIGTERM,
    signal.SIGINT,
    signal.SIGHUP,
    signal.SIGXCPU,
    signal.SIGBUS,
)
_SECONDS_TO_PRINT_A_STACK = 0.2
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "TF_NUM_INTRAOP_THREADS")
# By default glibc hands each large tensor back to the kernel, and the next call pays to fetch it again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
# By these an MPI library takes its process for a rank that srun or mpirun started, and aborts when it cannot
# reach that launcher. A model's process is no such rank: without them, its MPI starts alone.
_MPI_RANK_VARIABLES = ("PMI_", "PMIX_", "SLURM_STEP_ID", "SLURM_STEPID")


class Observer(Protocol):
    def loaded(self, loaded: Loaded) -> None: ...

    def imported(self, digests: Mapping[str, str]) -> str | None:
        """The name of any that is not the code which was planned for."""


class ModelProcess:
    """Starts at the first request, so a job that finds all its results known loads no model."""

    def __init__(
        self,
        potential: Potential,
        threads: int = 1,
        log: IO[str] | None = None,
        minutes: float | None = None,
        observer: Observer | None = None,
    ) -> None:
        """`minutes` limits each request, and the loading."""
        self.potential, self.threads, self.log = potential, threads, log
        self.minutes, self.observer = minutes, observer
        self._child: subprocess.Popen[bytes] | None = None
        self._loaded: Loaded | Failure | None = None
        self.load_seconds = self.model_seconds = 0.0

    def __enter__(self) -> "ModelProcess":
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure:
        return self._request(Relaxed, {"call": "relax", "structures": [encode(atoms)], "how": asdict(how)})

    def relaxes_together(self) -> bool:
        return isinstance(loaded := self.load(), Loaded) and loaded.relaxes_together

    def relax_some(self, new: Mapping[str, tuple[Atoms, Relaxation]]) -> dict[str, Relaxed | Failure]:
        structures = [encode(atoms) for atoms, _ in new.values()]
        hows = {name: asdict(how) for name, (_, how) in new.items()}
        answer = self._request(Ended, {"call": "relax_some", "structures": structures, "hows": hows})
        entries = answer.outcomes if isinstance(answer, Ended) else {}
        ended: dict[str, Any] = {name: from_json(Relaxed, entry) for name, entry in entries.items()}
        self.model_seconds += sum(outcome.model_seconds for outcome in ended.values())
        return ended

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure:
        return self._request(Energies, {"call": "energies", "structures": list(map(encode, structures))})

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure:
        return self._request(Derivatives, {"call": "derivatives", "structures": [encode(atoms)]})

    def load(self) -> Loaded | Failure:
        if self._loaded is None:
            started = time.perf_counter()
            self._loaded = self._load()
            self.load_seconds += time.perf_counter() - started
        return self._loaded

    def _load(self) -> Loaded | Failure:
        potential = self.potential
        try:
            self._start()
        except OSError as error:
            hint = "; run `grainbench prepare`" if potential.environment else ""
            return Failure(error=ENV_FLAKE, message=f"the interpreter did not start: {error}{hint}")
        request = {"spec": asdict(potential.spec), "files": potential.files, "versions": potential.versions}
        loaded = self._exchange(Loaded, request | {"outputs": str(outputs_of(potential.spec).notes)})
        if isinstance(loaded, Raised):
            return Failure(error=ENV_FLAKE, message=f"while loading, {loaded.message}")
        if self.observer and isinstance(loaded, Loaded):
            self.observer.loaded(loaded)
        return loaded

    def _request(self, kind: type[R], request: Json) -> R | Failure:
        if isinstance(loaded := self.load(), Failure):
            return loaded
        answer = self._exchange(kind, request)
        self.model_seconds += answer.model_seconds
        if isinstance(answer, Raised):  # the model may be left in a broken state, as CUDA is after a fault
            self._stop()
        return answer

    def _exchange(self, kind: type[R], request: Json) -> R | Failure:
        assert self._child is not None
        with suppress(BrokenPipeError):
            print(json.dumps(request), file=self._requests, flush=True)
        if not select.select([self._answers], [], [], self.minutes and 60 * self.minutes)[0]:
            self._child.send_signal(signal.SIGUSR1)
            time.sleep(_SECONDS_TO_PRINT_A_STACK)
            self._child.kill()
            message = f"the model gave no answer within method.item_minutes = {self.minutes:g}"
            return Raised(error=ENV_FLAKE, message=message)
        line = self._answers.readline()
        if line.endswith("\n"):
            entry = json.loads(line)
            if self.observer and entry["imported"] and (name := self.observer.imported(entry["imported"])):
                return Raised(error=ENV_FLAKE, message=f"{name} has changed since the run was planned")
            answer = from_json(kind, entry)
            assert not isinstance(answer, Excluded)
            return Raised(**vars(answer)) if entry["raised"] else answer
        status = self._child.wait()
        cause = (
            f"was ended by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        )
        error = ENV_FLAKE if -status in _OUTSIDE_SIGNALS else DIVERGED
        return Raised(error=error, message=f"the model's process {cause}")

    def _start(self) -> None:
        child_reads, parent_writes = os.pipe()
        parent_reads, child_writes = os.pipe()
        self._requests, self._answers = os.fdopen(parent_writes, "w"), os.fdopen(parent_reads)
        inherited = {
            name: text for name, text in os.environ.items() if not name.startswith(_MPI_RANK_VARIABLES)
        }
        environment = _KEEP_FREED_MEMORY | inherited | dict.fromkeys(_THREAD_VARIABLES, str(self.threads))
        if self.potential.spec.device == "cpu":
            environment["CUDA_VISIBLE_DEVICES"] = ""
        try:
            self._child = subprocess.Popen(
                [
                    self.potential.python or sys.executable,
                    *("-X", "faulthandler", "-u", "-c", _BOOTSTRAP),
                    *map(str, (PACKAGE / "__init__.py", child_reads, child_writes)),
                ],
                pass_fds=(child_reads, child_writes),
                cwd=self.potential.spec.directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=self.log,
                stderr=self.log,
            )
        except OSError:
            self._close_pipes()
            raise
        finally:
            os.close(child_reads)
            os.close(child_writes)

    def _stop(self) -> None:
        if self._child is not None:
            self._close_pipes()
            # An idle child exits by itself, and runs the model's own clean-up.
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(timeout=5)
            self._child.kill()
            self._child.wait()
        self._child = self._loaded = None

    def _close_pipes(self) -> None:
        with suppress(BrokenPipeError):
            self._requests.close()
        self._answers.close()
