"""For our own short-lived processes, and not for a program that imports the package."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Importing pandas or SciPy makes many objects and no garbage. Searching them is a fifth of a start."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
