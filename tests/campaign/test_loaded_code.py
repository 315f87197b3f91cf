"""An edit to any code that the model really ran makes it another potential."""

import os
import shutil
from pathlib import Path

import pytest

from grainbench.campaign.model_notes import observed_process
from grainbench.core.engine import Loaded

FACTORY = "import importlib, runpy, sys\nfrom calculators import Scripted\n\n\ndef make():\n    {}\n"
LATE = """
class Late(Scripted):
    def calculate(self, *arguments):
        self.scale = importlib.import_module("hel" + "per").SCALE
        super().calculate(*arguments)
"""


def write_old(path, text):
    """As a file that no process has just written."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    os.utime(path, (1e9, 1e9))


def config_with(campaign, body, rest=""):
    Path("factory.py").write_text(FACTORY.format(body) + rest)
    potential = campaign.scripted("x") | {"factory": "factory:make"}
    select = {"ids": ["Cu_fcc_S3_twist_111_111"]}
    return {"potentials": [potential], "select": select, "tracks": "energy", "protocols": "zero"}


def fingerprint_after_loading(campaign, config):
    plan = campaign.plan(config)
    with observed_process(plan, plan.potentials[0]) as model:
        assert isinstance(model.load(), Loaded)
    return plan.potentials[0].fingerprint


def test_a_helper_that_is_imported_only_at_the_first_call(campaign):
    config = config_with(campaign, "return Late()", LATE)
    gammas = []
    for scale, computes in ((1, True), (2, True), (1, False)):
        write_old("helper.py", f"SCALE = {scale}\n")
        campaign.run_jobs(config)
        gammas.append(campaign.table("boundaries.csv")["g_zero"].item())
        assert bool(campaign.take_calls()) == computes
    assert gammas == pytest.approx([gammas[0], 2 * gammas[0], gammas[0]], rel=0.02)


@pytest.mark.parametrize(
    ("file", "scale"),
    [
        ("helper.py", "importlib.import_module('helper').SCALE"),
        ("my code/helper.py", "sys.path.insert(0, 'my code') or __import__('helper').SCALE"),
        ("../elsewhere/helper.py", "runpy.run_path('../elsewhere/helper.py')['SCALE']"),
    ],
)
def test_however_a_helper_is_loaded_its_edit_is_noticed_and_a_move_is_not(campaign, monkeypatch, file, scale):
    config = config_with(campaign, f"return Scripted(scale={scale})")
    write_old(file, "SCALE = 1\n")
    first = fingerprint_after_loading(campaign, config)
    moved = type(campaign)(Path(shutil.copytree(campaign.path, campaign.path.with_name("moved"))))
    planned = campaign.plan(config)
    assert planned.potentials[0].fingerprint == first
    with monkeypatch.context() as patch:
        patch.chdir(moved.path)
        assert moved.plan(config).potentials[0].fingerprint == first

    write_old(file, "SCALE = 2\n")
    assert campaign.plan(config).potentials[0].fingerprint != first
    with observed_process(planned, planned.potentials[0]) as model:
        assert "helper.py has changed since the run was planned" in model.load().message


@pytest.mark.parametrize("scale", ["__import__('mylib').SCALE", "mylib.SCALE"])
def test_a_package_reinstalled_at_the_same_version(campaign, monkeypatch, scale):
    site = campaign.path.with_name("site-packages")
    write_old(site / "mylib-1.0.dist-info/METADATA", "Name: mylib\nVersion: 1.0\n")
    write_old(site / "mylib-1.0.dist-info/RECORD", "mylib/__init__.py,,\nmylib/inner.py,,\n")
    write_old(site / "mylib/__init__.py", "from mylib.inner import SCALE\n")
    write_old(site / "mylib/inner.py", "SCALE = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.syspath_prepend(site)
    config = config_with(
        campaign, f"return Scripted(scale={scale})", "import mylib\n" * (scale == "mylib.SCALE")
    )
    first = fingerprint_after_loading(campaign, config)
    assert campaign.plan(config).potentials[0].fingerprint == first
    write_old(site / "mylib/inner.py", "SCALE = 2\n")
    assert campaign.plan(config).potentials[0].fingerprint != first


def test_a_module_that_the_model_writes_for_itself_changes_nothing(campaign):
    body = "open('made.py', 'w').write(f'N = {id(sys)}'); importlib.import_module('made'); return Scripted()"
    config = config_with(campaign, body)
    first = fingerprint_after_loading(campaign, config)
    Path("made.py").unlink()
    assert campaign.plan(config).potentials[0].fingerprint == first
