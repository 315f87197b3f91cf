"""Errors in the user's input, and the classes of a failed calculation."""

import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches

NONE = "none"
UNSUPPORTED_ELEMENT = "unsupported_element"
DIVERGED = "diverged"
STEP_CAP = "step_cap"
ENV_FLAKE = "env_flake"
FAILURE_CLASSES = (UNSUPPORTED_ELEMENT, DIVERGED, STEP_CAP, ENV_FLAKE)


class InputError(ValueError):
    """A mistake in the user's input. Only the message is shown, with no traceback."""


@contextmanager
def errors_prefixed(subject: str) -> Iterator[None]:
    """Prefix the message of any `InputError` with `subject`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """On bad input or an operating-system error, exit with one line and no traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        limit = "; raise the limit that `ulimit -f` shows" * (getattr(error, "errno", None) == errno.EFBIG)
        with suppress(OSError):
            print(f"Error: {error}{limit}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def unknown(kind: str, given: object, known: Iterable[object]) -> str:
    """A message that `given` is not a known `kind`, which suggests the nearest name."""
    names = {str(name).lower(): str(name) for name in known}
    nearest = get_close_matches(str(given).lower(), names, n=1, cutoff=0.6 if len(names) <= 12 else 0.3)
    if nearest:
        return f"unknown {kind} {given!r}; did you mean {names[nearest[0]]!r}?"
    listed = f"; known: {', '.join(names.values())}" if 0 < len(names) <= 40 else ""
    return f"unknown {kind} {given!r}{listed}"
