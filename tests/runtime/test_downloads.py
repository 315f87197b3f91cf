"""An interrupted download is never taken for a whole one. Stand-ins cache as the packages do."""

import runpy
import sys
import zipfile
from pathlib import Path
from unittest.mock import MagicMock

import pytest

from grainbench.core.paths import PACKAGE
from grainbench.core.potential import ModelSpec

NAME = "GRACE-1L-OMAT"
VARIABLES = "variables/variables.data-00000-of-00001"


def loader(monkeypatch, adapter, package, modules):
    """The adapter's `load`, with `package` standing in for all of `modules`."""
    for module in modules:
        monkeypatch.setitem(sys.modules, module, package)
    return runpy.run_path(str(PACKAGE / "runtime" / "adapters" / f"{adapter}.py"))["load"]


class Grace:
    def __init__(self, monkeypatch, cache):
        self.downloads, self.interrupt, self.folder = 0, False, cache / NAME
        modules = ("tensorflow", "tensorpotential.calculator", "tensorpotential.calculator.foundation_models")
        self.package = package = MagicMock(FOUNDATION_CACHE_DIR=str(cache), MODELS_NAME_LIST=[NAME])
        package.__version__ = "0"
        package.foundation_models, package.get_or_download_model = package, self.download
        package.saved_model.load = package.TPCalculator = self.read
        self.loader = loader(monkeypatch, "grace", package, modules)

    def load(self):
        return self.loader(ModelSpec("grace", NAME, device="cpu"))

    def read(self, folder, **settings):
        if Path(folder, VARIABLES).read_text() != "whole":
            raise RuntimeError("data loss")
        return MagicMock(element_map={"Cu": 0})

    def download(self, name):
        folder = Path(self.package.FOUNDATION_CACHE_DIR, name)
        if not (folder / "saved_model.pb").exists():
            self.downloads += 1
            unpack(folder, "wh" if self.interrupt else "whole")
            if self.interrupt:
                raise KeyboardInterrupt
            (folder / ".grace_origin.json").touch()
        return str(folder)


def unpack(folder, variables):
    (folder / "variables").mkdir(parents=True)
    (folder / "saved_model.pb").touch()
    (folder / VARIABLES).write_text(variables)


@pytest.fixture
def grace(monkeypatch, tmp_path):
    return Grace(monkeypatch, tmp_path / "cache")


def test_an_interrupted_grace_download_leaves_no_model(grace):
    grace.interrupt = True
    with pytest.raises(KeyboardInterrupt):
        grace.load()
    assert not list(grace.folder.parent.rglob("saved_model.pb"))
    grace.interrupt = False
    assert grace.load().weights == grace.load().weights == grace.folder / VARIABLES
    assert grace.downloads == 2


@pytest.mark.parametrize(("variables", "downloads"), [("wh", 1), ("whole", 0)])
def test_a_grace_model_left_by_others_is_fetched_again_only_if_broken(grace, variables, downloads):
    unpack(grace.folder, variables)
    unpack(grace.folder.with_name(f"{NAME}.partial") / NAME, "wh")  # of a job that was killed
    (grace.folder / "kokkos.npz").touch()
    assert grace.load().weights.read_text() == "whole"
    assert grace.downloads == downloads
    assert (grace.folder / "kokkos.npz").exists()


@pytest.mark.parametrize("cut_short", [1, 2])
def test_a_mace_download_that_was_cut_short_is_dropped(monkeypatch, tmp_path, cut_short):
    cached, lengths = tmp_path / "cached", iter([40] * cut_short + [None])
    with zipfile.ZipFile(tmp_path / "published", "w") as archive:
        archive.writestr("data.pkl", "weights")
    published = (tmp_path / "published").read_bytes()

    def download(name):
        if not cached.exists():
            cached.write_bytes(published[: next(lengths)])
        return str(cached)

    package = MagicMock(download_mace_mp_checkpoint=download)
    modules = "calculators", "calculators.foundations_models", "data", "tools.torch_geometric"
    load = loader(monkeypatch, "mace", package, ["torch", *(f"mace.{module}" for module in modules)])
    spec = ModelSpec("mace", "small", device="cpu")
    if cut_short == 2:
        with pytest.raises(OSError, match="cut short"):
            load(spec)
    assert load(spec).weights.read_bytes() == published
