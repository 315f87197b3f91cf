"""Allow one run at a time in a folder. Unlike Snakemake's lock, this is released when its holder dies."""

import fcntl
from typing import IO

from grainbench.core.errors import InputError
from grainbench.core.paths import RESULTS, STORE


def driver_lock() -> IO[str]:
    """Take the lock, which is held until the returned file is closed."""
    STORE.mkdir(parents=True, exist_ok=True)
    lock = (STORE / "driver.lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise InputError(
            f"another campaign is running in {RESULTS.absolute()}; see `grainbench status`"
        ) from None
    return lock
