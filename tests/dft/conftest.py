import ase.io
import pytest

from support.dft_outputs import CONFIG, TILT, TWIN, computed, relaxed
from support.folder import Folder


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("fitted"))
    folder.run_jobs(CONFIG | {"potentials": "emt"})
    folder.invoke("export", "cells", "--worst", 2, "--state", "initial,relaxed,bulk")
    return folder


@pytest.fixture(scope="session")
def steps(fitted):
    """By exported file. The stand-in is the potential itself, so it must find the campaign's γ."""
    cells = fitted.path / "cells" / "emt"
    names = {"bulk": "Cu_fcc.bulk.relaxed", "tilt": f"{TILT}.zero.relaxed", "twin": f"{TWIN}.zero.relaxed"}
    found = {
        key: relaxed(ase.io.read(cells / f"{name}.extxyz"), key == "bulk") for key, name in names.items()
    }
    found["tilt"][0] = computed(ase.io.read(cells / f"{TILT}.zero.initial.extxyz"))
    return found
