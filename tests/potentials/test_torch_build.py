"""The user's choice of PyTorch build reaches pip. A stand-in for Python notes what it is asked to run."""

import os
import shutil
import subprocess

import pytest

from grainbench.core.paths import ROOT
from grainbench.potentials import environments

VARIABLE = "GRAINBENCH_TORCH_INDEX"
INDEX = "file:///wheels/cu126?a=1&b=%20"
PYTHON = """#!/bin/sh
echo "$*" >> "$NOTES"
if [ "$2" = venv ]; then for last; do :; done; mkdir -p "$last/bin"; cp "$0" "$last/bin/python"; fi
"""


@pytest.fixture
def asked(tmp_path, monkeypatch):
    (tmp_path / "python").write_text(PYTHON)
    (tmp_path / "python").chmod(0o755)
    monkeypatch.setattr(environments, "_base_python", lambda environment: tmp_path / "python")
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    monkeypatch.setenv("GRAINBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(VARIABLE, raising=False)

    def since_last_time():
        (tmp_path / "notes").touch()
        lines = (tmp_path / "notes").read_text().splitlines()
        (tmp_path / "notes").unlink()
        return [line for line in lines if line.startswith("-m")]

    return since_last_time


def test_a_chosen_build_gets_an_environment_of_its_own(asked, monkeypatch):
    environments.make_environment("mattersim")
    assert "index" not in " ".join(asked())
    usual, lammps = environments.interpreter("mattersim"), environments.interpreter("lammps")

    monkeypatch.setenv(VARIABLE, INDEX)
    environments.make_environment("mattersim")
    _, torch, rest = asked()
    pins = environments.pins("mattersim")
    wanted = " ".join(f"{name}=={pins[name]}" for name in ("torch", "torchvision", "torchaudio"))
    assert torch.endswith(f"--no-deps --index-url {INDEX} {wanted}")
    assert rest.endswith(f"mattersim.txt --extra-index-url {INDEX}")
    assert environments.interpreter("mattersim") != usual
    assert environments.interpreter("lammps") == lammps


def test_make_setup_takes_the_build_and_keeps_it_until_another_is_chosen(asked, tmp_path):
    shutil.copytree(ROOT / "requirements", tmp_path / "requirements")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)

    def setup(*settings):
        outside = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        subprocess.run(["make", "setup", "PYTHON=./python", *settings], cwd=tmp_path, env=outside, check=True)
        return asked()

    assert setup() == ["-m venv .venv", "-m pip install --quiet -r requirements/base.txt -e ."]
    venv, torch, rest = setup(f"{VARIABLE}={INDEX}")
    assert "--clear" in venv
    assert f"--no-deps --index-url {INDEX} torch==" in torch
    assert f"--extra-index-url {INDEX} -r" in rest
    assert setup(f"{VARIABLE}={INDEX}") == setup() == []
    os.utime(tmp_path / ".venv" / "ready", (0, 0))
    assert setup() == ["-m venv .venv", torch, rest]
    assert setup(f"{VARIABLE}=") == [venv, "-m pip install --quiet -r requirements/base.txt -e ."]
