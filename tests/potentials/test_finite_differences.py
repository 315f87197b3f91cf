"""`check` tells a jump in the energy at a table's cutoff from wrong derivatives."""

import pytest

from grainbench.core.config import PotentialEntry
from grainbench.potentials.check import check_potential
from grainbench.potentials.resolve import resolve_potentials
from grainbench.reference.datasets.gbdb import reference_boundaries

SKEWED = """
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import load_model

def make(path, factor, digits):
    calculator = load_model(ModelSpec("eam", path=path)).calculator
    exact = calculator.answer

    def skewed(atoms):
        energy, forces, stress = found = exact(atoms)
        return type(found)(round(energy, digits), factor * forces, factor * stress)

    calculator.answer = skewed
    return calculator
"""


def failed_topics(entry, directory):
    (potential,) = resolve_potentials([PotentialEntry.model_validate({"name": "x"} | entry)], directory)
    aluminium = next(b.parent for b in reference_boundaries() if b.element == "Al")
    found = {finding.topic: finding.passed for finding in check_potential(potential, [aluminium])}
    assert {"forces", "stress"} <= found.keys(), found
    return [topic for topic, passed in found.items() if not passed]


@pytest.fixture
def jumpy(eam_file):
    return str(eam_file("AlO.eam.alloy"))


def test_a_table_that_ends_above_zero_is_no_alarm(tmp_path, jumpy):
    assert failed_topics({"adapter": "eam", "path": jumpy}, tmp_path) == []


@pytest.mark.parametrize(("factor", "digits"), [(1.05, 15), (0, 3)], ids=["5 % off", "zero, coarse energies"])
def test_wrong_derivatives_are_still_caught(tmp_path, jumpy, factor, digits):
    kwargs = {"path": jumpy, "factor": factor, "digits": digits}
    (tmp_path / "skewed.py").write_text(SKEWED)
    entry = {"adapter": "ase", "factory": "skewed:make", "kwargs": kwargs, "elements": ["Al"]}
    assert failed_topics(entry, tmp_path) == ["forces", "stress"]
