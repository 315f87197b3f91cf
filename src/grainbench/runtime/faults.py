"""Assign an error class to a model's exception or non-finite answer."""

from dataclasses import dataclass

import numpy as np

from grainbench.core.engine import Answer
from grainbench.core.errors import DIVERGED, ENV_FLAKE
from grainbench.core.results import Failed, Failure

# A large cell can cause these where a small one does not, so a perfect crystal is no control for them.
_DEVICE_FAULTS = (
    *("out of memory", "outofmemory", "can't allocate memory", "cannot allocate memory"),
    *("failed to allocate", "bad_alloc", "resourceexhausted", "resource_exhausted"),
    *("cuda error", "cuda driver", "cublas_status", "cudnn_status"),
)


@dataclass(frozen=True, kw_only=True)
class Raised(Failure):
    """An exception or a crash, which may have left the model in a broken state."""


def as_failure(exception: BaseException) -> Raised:
    """A machine fault if the exception or its cause points to one, or else an unconfirmed `diverged`."""
    message = f"{type(exception).__name__}: {exception}"
    # TorchScript puts the cause after a long traceback of its own.
    shortened = message if len(message) <= 600 else f"{message[:300]} … {message[-300:]}"
    return Raised(error=ENV_FLAKE if _is_machine_fault(exception) else DIVERGED, message=shortened)


def check_answer(answer: Answer, when: str = "") -> None:
    for name, value in zip(("energy", "force", "stress"), answer, strict=True):
        if not np.isfinite(np.asarray(value)).all():
            raise Failed(Failure(error=DIVERGED, message=f"non-finite {name}{when}"))


def _is_machine_fault(exception: BaseException) -> bool:
    words = f"{type(exception).__name__}: {exception}".lower()
    if isinstance(exception, MemoryError | ImportError | OSError) or any(f in words for f in _DEVICE_FAULTS):
        return True
    return exception.__cause__ is not None and _is_machine_fault(exception.__cause__)
