"""A key of a potential's entry either takes effect or is refused at planning. No model is loaded here."""

import ast
import sys
from importlib import metadata

import pytest

from grainbench.core.config import PotentialEntry
from grainbench.core.errors import InputError
from grainbench.potentials.registry import registry
from grainbench.potentials.resolve import resolve_potentials

SHIPPED = {entry.adapter: name for name, entry in registry().potentials.items()}
ORB = "orb-v3-conservative-inf-omat"


@pytest.fixture
def resolve(tmp_path):
    (tmp_path / "weights").write_text("0")
    return lambda **entry: resolve_potentials([PotentialEntry(**{"name": "mine"} | entry)], tmp_path)[0]


@pytest.mark.parametrize("adapter", SHIPPED)
def test_an_argument_that_would_be_ignored_is_refused(resolve, adapter):
    with pytest.raises(InputError, match=r"kwargs.*'dispersion'"):
        resolve(model=SHIPPED[adapter], kwargs={"dispersion": True})
    if adapter != "emt":
        with pytest.raises(InputError, match=r"kwargs.*'dispersion'"):
            resolve(adapter=adapter, path="weights", kwargs={"dispersion": True})


def test_an_argument_for_a_file_needs_a_file(resolve):
    assert resolve(adapter="orb", path="weights", kwargs={"base": ORB}).spec.kwargs == {"base": ORB}
    with pytest.raises(InputError, match="'base' would have no effect"):
        resolve(model=ORB, kwargs={"base": ORB})


def test_a_misspelt_argument_gets_a_suggestion(resolve):
    with pytest.raises(InputError, match="did you mean 'enable_cueq'"):
        resolve(model="mace-mp-0-small", kwargs={"enable_cue": True})


@pytest.mark.parametrize(
    ("adapter", "source", "name", "set_by_adapter"),
    [
        ("chgnet", "chgnet/model/model.py", "CHGNet", ""),
        (
            "mace",
            "mace/calculators/mace.py",
            "MACECalculator",
            "models model_paths device default_dtype head",
        ),
    ],
)
def test_the_arguments_passed_on_are_those_that_the_package_reads(adapter, source, name, set_by_adapter):
    family = registry().families[adapter]
    module = ast.parse(metadata.distribution(family.package).locate_file(source).read_text())
    (model,) = (node for node in module.body if getattr(node, "name", "") == name)
    (init,) = (node for node in model.body if getattr(node, "name", "") == "__init__")
    read = {argument.arg for argument in init.args.args[1:] + init.args.kwonlyargs}
    for call in ast.walk(init):
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("kwargs.get", "kwargs.pop"):
            read.add(call.args[0].value)
    assert {*family.kwargs, *family.file_kwargs} == read - set(set_by_adapter.split())


@pytest.mark.parametrize("entry", [{"model": "mace-mp-0-small"}, {"model": ORB, "dtype": "float64"}])
def test_mps_is_refused_in_float64_alone(resolve, entry):
    with pytest.raises(InputError, match="has no float64; set `dtype: float32`"):
        resolve(**entry, device="mps")
    assert resolve(**entry | {"dtype": "float32"}, device="mps").spec.device == "mps"
    assert resolve(**entry, device="cuda").spec.dtype == "float64"


@pytest.mark.parametrize("adapter", ["chgnet", "nequip", "grace", "fairchem"])
def test_mps_is_refused_where_no_dtype_would_help(resolve, adapter):
    with pytest.raises(InputError, match="cannot run on `device: mps`"):
        resolve(model=SHIPPED[adapter], device="mps")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ace", "# elements: Fe\n\nnelements=2\nelements: Ni Al\n\nlmax=6\n"),
        ("a.yace", "elements: [Ni,\n  Al]\nE0: [0, 0]\n"),
        ("a.yace", "elements:\n- Ni  # not Cu\n- 'Al'\nE0:\n- 0\n"),
    ],
)
def test_an_ace_file_states_its_elements(resolve, tmp_path, monkeypatch, name, text):
    found = {"versions": {"ase": "3", "lammps": "2025"}, "sources": []}
    monkeypatch.setattr("grainbench.potentials.resolve.ask", lambda *question: found)
    (tmp_path / name).write_text(text)
    assert resolve(adapter="ace", path=name, python=sys.executable).elements == ("Al", "Ni")
    with pytest.raises(InputError, match=r"needs `python`.*envs/ace\.yml"):
        resolve(adapter="ace", path=name)
    with pytest.raises(InputError, match=r"must end in \.yace or \.ace"):
        resolve(adapter="ace", path="weights", python=sys.executable)
