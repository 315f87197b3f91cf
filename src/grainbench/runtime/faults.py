"""Which error class an exception in a model's process gets."""

from __future__ import annotations

from dataclasses import dataclass

from grainbench.core.errors import DIVERGED, ENV_FLAKE
from grainbench.core.results import Failure

_DEVICE_FAULTS = (
    *("out of memory", "outofmemory", "can't allocate memory", "cannot allocate memory"),
    *("failed to allocate", "bad_alloc", "resourceexhausted", "resource_exhausted"),
    *("cuda error", "cuda driver", "cublas_status", "cudnn_status"),
)


@dataclass(frozen=True, kw_only=True)
class Raised(Failure):
    """An exception or a crash, which may have left the model in a broken state."""


def as_failure(exception: BaseException) -> Raised:
    """Blame the machine where the exception points at it, and otherwise the model."""
    message = f"{type(exception).__name__}: {exception}"
    flake = isinstance(exception, (MemoryError, ImportError, OSError)) or any(
        fault in message.lower() for fault in _DEVICE_FAULTS
    )
    # TorchScript puts the cause after a long traceback of its own.
    shortened = message if len(message) <= 600 else f"{message[:300]} … {message[-300:]}"
    return Raised(error=ENV_FLAKE if flake else DIVERGED, message=shortened)
