"""Log the model's count of calls every few seconds, so that a long item can be seen to advance."""

import time
from contextlib import suppress

CALLS = "model calls:"
_SECONDS_APART = 5.0


class Heartbeat:
    def __init__(self) -> None:
        self._calls, self._last = 0, time.monotonic()

    def __call__(self, calls: int) -> None:
        self._calls += calls
        if time.monotonic() - self._last >= _SECONDS_APART:
            self._last = time.monotonic()
            with suppress(OSError):  # a full disk is for the job to report
                print(CALLS, self._calls, flush=True)
