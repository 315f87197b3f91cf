"""Which error class a model's exception or non-finite answer gets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from grainbench.core.engine import Answer
from grainbench.core.errors import DIVERGED, ENV_FLAKE
from grainbench.core.results import Failed, Failure

# A large cell can exhaust what a perfect crystal does not, so no control would reveal these.
_DEVICE_FAULTS = (
    *("out of memory", "outofmemory", "can't allocate memory", "cannot allocate memory"),
    *("failed to allocate", "bad_alloc", "resourceexhausted", "resource_exhausted"),
    *("cuda error", "cuda driver", "cublas_status", "cudnn_status"),
)


@dataclass(frozen=True, kw_only=True)
class Raised(Failure):
    """An exception or a crash, which may have left the model in a broken state."""


def as_failure(exception: BaseException) -> Raised:
    """A flake where the exception, or what caused it, points at the machine. Else it is a suspicion only."""
    message = f"{type(exception).__name__}: {exception}"
    flake = any(map(_points_at_the_machine, _causes(exception)))
    # TorchScript puts the cause after a long traceback of its own.
    shortened = message if len(message) <= 600 else f"{message[:300]} … {message[-300:]}"
    return Raised(error=ENV_FLAKE if flake else DIVERGED, message=shortened)


def check_answer(answer: Answer, when: str = "") -> None:
    for name, value in zip(("energy", "force", "stress"), answer, strict=True):
        if not np.isfinite(np.asarray(value)).all():
            raise Failed(Failure(error=DIVERGED, message=f"non-finite {name}{when}"))


def _causes(exception: BaseException) -> Iterator[BaseException]:
    yield exception
    if exception.__cause__:
        yield from _causes(exception.__cause__)


def _points_at_the_machine(exception: BaseException) -> bool:
    words = f"{type(exception).__name__}: {exception}".lower()
    return isinstance(exception, MemoryError | ImportError | OSError) or any(
        fault in words for fault in _DEVICE_FAULTS
    )
