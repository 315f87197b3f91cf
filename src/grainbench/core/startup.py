"""Start-up settings for grainbench's own short-lived processes, not for a program that imports it."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Importing pandas or SciPy makes many objects and no garbage, yet collection is a fifth of start-up."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
