"""Pinned environments, one per model family, made on demand and once per user."""

import fcntl
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from grainbench.core.errors import InputError
from grainbench.core.hashing import digest
from grainbench.core.paths import ROOT, user_cache
from grainbench.potentials.registry import registry


def requirements(environment: str) -> Path:
    return ROOT / "envs" / f"{environment}.txt"


def pins(environment: str) -> dict[str, str]:
    return dict(re.findall(r"^([\w.-]+)(?:\[.*\])?==([\w.]+)", requirements(environment).read_text(), re.M))


def interpreter(environment: str) -> Path:
    """Other pins make another environment."""
    return user_cache() / "envs" / f"{environment}-{digest(pins(environment))[:8]}" / "bin" / "python"


def is_ready(environment: str) -> bool:
    python = interpreter(environment)
    return python.exists() and (python.parents[1] / "ready").exists()


def make_environment(environment: str) -> None:
    folder = interpreter(environment).parents[1]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_ready(environment):
            return
        print(f"Making the {environment} environment in {folder}", file=sys.stderr)
        for command in (
            [_base_python(environment), "-m", "venv", "--clear", folder],
            [interpreter(environment), "-m", "pip", "install", "--quiet", "-r", requirements(environment)],
        ):
            done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
            if done.returncode:
                # A half-made environment must not be mistaken for one that works.
                shutil.rmtree(folder, ignore_errors=True)
                cause = " ".join((done.stderr or done.stdout).strip().splitlines()[-2:])
                raise InputError(f"the {environment} environment could not be made: {cause}")
        (folder / "ready").touch()


def _base_python(environment: str) -> str:
    family = next(family for family in registry().families.values() if family.environment == environment)
    if not family.python or sysconfig.get_python_version() == family.python:
        return sys.executable
    if found := shutil.which(f"python{family.python}"):
        return found
    raise InputError(f"the {environment} environment needs python{family.python}, which is not on the PATH")
