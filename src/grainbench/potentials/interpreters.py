"""Ask an interpreter what it has installed."""

import json
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from grainbench.core.errors import InputError
from grainbench.runtime.server import inspection


def ask(python: str | None, function: str, *arguments: Any) -> dict[str, Any]:
    """Call a function of `inspection` in the interpreter `python`, or in this one if that is None."""
    if python is None:
        return dict(getattr(inspection, function)(*arguments))
    return _ask_other(python, json.dumps([function, arguments]))


@cache
def _ask_other(python: str, question: str) -> dict[str, Any]:
    script = Path(inspection.__file__).read_text(encoding="utf-8")
    done = subprocess.run([python, "-", question], input=script, capture_output=True, text=True)
    try:
        version, answer = json.loads(done.stdout.splitlines()[-1])
    except (ValueError, IndexError):
        cause = (done.stderr.strip().splitlines() or ["it gave no answer"])[-1]
        raise InputError(f"python: {python} is no working Python 3.10 or later: {cause}") from None
    if version < [3, 10]:
        raise InputError(f"python: {python} is older than Python 3.10")
    return dict(answer)
