"""One contract for every adapter, and each fast path against the package's own calculator."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk

from grainbench.core.boundary import Parent
from grainbench.core.config import PotentialEntry
from grainbench.core.paths import PACKAGE
from grainbench.core.potential import ModelSpec
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.crystals import Crystal
from grainbench.potentials.check import check_potential
from grainbench.potentials.environments import interpreter, make_environment
from grainbench.potentials.resolve import resolve_potentials
from grainbench.reference.datasets.gbdb import reference_boundaries
from grainbench.runtime.model import load_model
from grainbench.stages.build import unmerged_cell

from support import batches
from support.batches import cells

COPPER = [Parent("Cu", "fcc", 3.62, None)]
TWIN = {"ids": ["Cu_fcc_S3_twist_111_111"]}


def lammps_entry(name, style, coefficients):
    kwargs = {"pair_style": style, "pair_coeff": coefficients}
    return {"name": name, "adapter": "lammps", "elements": ["Cu"], "kwargs": kwargs}


def findings(entry, directory):
    (potential,) = resolve_potentials([PotentialEntry.model_validate(entry)], directory)
    return {finding.topic: finding for finding in check_potential(potential, COPPER)}


NEURAL = [pytest.param(adapter, marks=pytest.mark.neural) for adapter in ("chgnet", "mace", "sevennet")]


@pytest.mark.parametrize("adapter", ["emt", "ase", "setfl", "funcfl", "lammps", *NEURAL])
def test_every_adapter_loads_and_its_derivatives_match_its_energies(adapter, campaign, eam_file, request):
    mishin = "Cu_mishin1.eam.alloy"
    entry = {
        "emt": lambda: "emt",
        "ase": lambda: {"name": "x", "adapter": "ase", "factory": "ase.calculators.emt:EMT"},
        "setfl": lambda: {"name": "x", "adapter": "eam", "path": eam_file(mishin)},
        "funcfl": lambda: {"name": "x", "adapter": "eam", "path": eam_file("Cu_u3.eam")},
        "lammps": lambda: lammps_entry("x", "eam/alloy", f"* * {eam_file(mishin)} Cu"),
        "chgnet": lambda: "chgnet-0.3.0",
        "mace": lambda: {
            "name": "x",
            "adapter": "mace",
            "path": request.getfixturevalue("mace_file"),
            "head": "emt",
        },
        "sevennet": lambda: "sevennet-0",
    }[adapter]()
    found = findings(entry, campaign.path)
    checks = ["forces", "stress", "cell size", "orientation"]
    assert list(found) == ["environment", "weights, head, device", "elements", *checks], found
    assert all(finding.passed and not finding.is_warning for finding in found.values()), found
    assert found["cell size"].detail == "the energy per atom is the same"


def test_check_names_each_cause(campaign, mace_file):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    (campaign.path / "needy.py").write_text("def make():\n    import no_such_package\n")
    campaign.write(
        {
            "potentials": [
                {"name": "head", "adapter": "mace", "path": str(mace_file), "head": "emtt"},
                {
                    "name": "bare",
                    "adapter": "mace",
                    "path": str(mace_file),
                    "head": "emt",
                    "python": "bare/bin/python",
                },
                {"name": "needy", "adapter": "ase", "factory": "needy:make"},
                {"name": "lost", "adapter": "mace", "path": "lost.model"},
                campaign.scripted("forces", fault="double_forces", above=1),
                campaign.scripted("stress", fault="stress_sign", above=1),
                {"name": "greedy", "adapter": "ase", "factory": "ase.calculators.emt:EMT"},
            ],
            "select": {"elements": ["Cu", "W"]},
        }
    )
    failed = [
        line
        for line in campaign.cli("check", "--config", campaign.config, status=1).stdout.splitlines()
        if "FAILED" in line
    ]
    causes = [
        "unknown head 'emtt'; did you mean 'emt'?",
        "lacks the package ase and mace-torch",
        "No module named 'no_such_package'",
        "lost.model does not exist",
        "forces: finite differences do not match",
        "stress: finite differences do not match",
        "elements: W: NotImplementedError",
    ]
    assert [cause in line for cause, line in zip(causes, failed, strict=True)] == [True] * len(causes), failed


@pytest.mark.filterwarnings("ignore:Converting a tensor")
@pytest.mark.parametrize("checkpoint", ["0.3.0", "0.2.0", "r2scan"])
@pytest.mark.neural
def test_the_chgnet_adapter_gives_the_numbers_of_chgnets_own_calculator(checkpoint, monkeypatch):
    from chgnet.model import CHGNet, CHGNetCalculator

    ours = load_model(ModelSpec("chgnet", checkpoint=checkpoint)).calculator
    stock = CHGNetCalculator(CHGNet.load(model_name=checkpoint), on_isolated_atoms="ignore")

    def check(atoms, **tolerances):
        for name, tolerance in tolerances.items():
            found, expected = (
                getattr(Atoms(atoms, calculator=one), f"get_{name}")() for one in (ours, stock)
            )
            assert found == pytest.approx(expected, abs=tolerance)

    alloy, no_angles, own_neighbour = cells()[1], bulk("Ba", cubic=True), bulk("Fe")
    alloy.symbols[2] = "W"
    alloy.cell[2, 0] += 0.4
    no_angles.positions[1] += 0.2 + 2 * no_angles.cell[0]
    lone_atom = Atoms("Cu3", [(0, 0, 0), (1, 1, 2), (0, 0, 12)], cell=[7, 7, 24], pbc=True)
    check(no_angles, potential_energy=2e-5)
    if checkpoint == "0.3.0":
        check(alloy, potential_energy=2e-5, forces=2e-5, stress=2e-6)

    # In float64 rounding hides nothing. The elements' offsets, checked above, have only float32.
    for calculator, network in ((ours, ours.network), (stock, stock.model)):
        calculator.reset()
        network.double().composition_model = None
    for module in ("graph.converter", "model.model"):
        monkeypatch.setattr(f"chgnet.{module}.TORCH_DTYPE", ours.network.site_wise.weight.dtype)
    for atoms in (no_angles, own_neighbour, lone_atom, alloy):
        check(atoms, potential_energy=1e-9, forces=1e-9, stress=1e-8)


@pytest.mark.parametrize("checkpoint", ["0.3.0", "0.2.0", "r2scan"])
@pytest.mark.neural
def test_a_cell_with_no_angle_gets_the_same_from_chgnet_in_any_batch(checkpoint):
    model = load_model(ModelSpec("chgnet", checkpoint=checkpoint, device="cpu"))
    lead, platinum = bulk("Pb", cubic=True) * (1, 1, 6), bulk("Pt", cubic=True)
    dented = lead.copy()  # far from its few angles, its bonds are those of the perfect cell
    dented.positions[0] += [1.1, 0.55, 0.55]
    structures = [platinum, lead, dented]
    alone = [model.derivatives([atoms])[0] for atoms in structures]
    model.atoms_per_batch = 4096
    assert model.energies(structures) == pytest.approx([answer.energy for answer in alone], abs=1e-4)
    for single, batched in zip(alone, model.derivatives(structures), strict=True):
        assert np.hstack([np.ravel(part) for part in batched]) == pytest.approx(
            np.hstack([np.ravel(part) for part in single]), abs=1e-4
        )


@pytest.mark.neural
def test_chgnet_gives_the_same_energy_from_one_of_each_kind_of_term(monkeypatch):
    from grainbench.runtime.adapters import chgnet_graph
    from grainbench.runtime.adapters.chgnet_graph import distinct_terms, graph_of

    model = load_model(ModelSpec("chgnet", checkpoint="0.3.0", device="cpu"))
    network, random = model.calculator.network.double(), np.random.default_rng(0)
    ids = ("Cu_fcc_S5_tilt_100_0m21", "Cu_fcc_S3_twist_111_111", "W_bcc_S3_twist_111_111")
    structures = [bulk("Ba", cubic=True), bulk("Fe"), Atoms("Cu", cell=[20] * 3, pbc=True)]
    for boundary in (boundary for boundary in reference_boundaries() if boundary.gb_id in ids):
        crystal = Crystal.of(boundary.parent)
        bicrystal = Bicrystal(unmerged_cell(boundary, crystal, 15), 0.7 * crystal.bond_length)
        structures += [bicrystal.shifted(), bicrystal.shifted(*random.integers(1, 20, 2) / 20)]
    # A defect that only the last layer carries to the far end of a long cell.
    for change in ("species", "place"):
        structures.append(bulk("Cu", a=3.6, cubic=True) * (1, 1, 14))
        structures[-1].numbers[0] -= change == "species"
        structures[-1].positions[0, 2] += 1e-3 * (change == "place")
    with monkeypatch.context() as patch:
        patch.setattr(chgnet_graph, "_FEW_REPEATS", 0)  # every term
        whole = model.derivatives(structures)
    for own, known in zip(model.derivatives(structures), whole, strict=True):
        assert np.hstack([*map(np.ravel, own)]) == pytest.approx(np.hstack([*map(np.ravel, known)]), abs=1e-6)
    expected = [answer.energy for answer in whole]
    for model.atoms_per_batch in (1, 1000):
        assert model.energies(structures) == pytest.approx(expected, abs=1e-8)
    graph = graph_of(structures[4:5], network, "cpu")
    assert len(distinct_terms(graph, graph.vectors.dtype)[0].lengths) < len(graph.vectors) / 2


@pytest.mark.parametrize(("adapter", "precision"), [("chgnet", 2e-5), ("mace", 1e-10), ("sevennet", 2e-5)])
def test_batches_agree_with_single_calls_and_halve_when_memory_runs_out(adapter, precision, mace_file):
    spec = {
        "chgnet": {"checkpoint": "0.3.0"},
        "mace": {"path": str(mace_file), "head": "emt"},
        "sevennet": {"checkpoint": "7net-0"},
    }[adapter]
    python = sys.executable
    if adapter == "sevennet":
        make_environment(adapter)
        python = interpreter(adapter)
    # One model a process.
    command = [python, batches.__file__, json.dumps(spec | {"adapter": adapter})]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(PACKAGE.parent)}, text=True)
    size_error, difference, sizes = json.loads(output.splitlines()[-1])
    assert size_error < precision / 10
    assert difference < precision
    assert sizes == [44, 16, 12, 16]


def test_lammps_gives_the_eam_adapters_energies_and_runs_meam(campaign, eam_file):
    make_environment("lammps")
    for name in ("Cu_mishin1.eam.alloy", "Cu_u3.eam", "library.meam", "Cu.meam"):
        (campaign.path / name).write_bytes(eam_file(name).read_bytes())
    potentials = [
        {"name": "setfl", "adapter": "eam", "path": "Cu_mishin1.eam.alloy"},
        lammps_entry("setfl-lammps", "eam/alloy", "* * Cu_mishin1.eam.alloy Cu"),
        {"name": "funcfl", "adapter": "eam", "path": "Cu_u3.eam"},
        lammps_entry("funcfl-lammps", "eam", "1 1 Cu_u3.eam"),
        lammps_entry("meam", "meam", "* * library.meam Cu Cu.meam Cu"),
    ]
    select = {"ids": ["Cu_fcc_S5_tilt_100_0m21", "Cu_fcc_S5_twist_100_100"]}
    config = {"potentials": potentials, "select": select, "tracks": ["energy"], "method": {"grid": 5}}
    plan = campaign.run_jobs(config)
    gammas = campaign.table("boundaries.csv").set_index("potential")[["g_zero", "g_shift"]]
    for name in ("setfl", "funcfl"):
        assert gammas.loc[f"{name}-lammps"].to_numpy() == pytest.approx(
            gammas.loc[name].to_numpy(), abs=0.002
        )
    assert gammas.loc["meam"].notna().all(axis=None)
    # MEAM is built to reproduce the lattice constant and the cohesive energy in its library's line.
    assert campaign.table("bulk.csv").iloc[-1][["a0", "e0"]].tolist() == pytest.approx(
        [3.62, -3.54], abs=1e-4
    )
    assert {Path(file).name for file in plan.potentials[-1].files} == {"library.meam", "Cu.meam"}


DIRECT_MACE = """
import sys, torch
from mace.calculators import MACECalculator
from ase.build import bulk
from ase import Atoms
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS

calculator = MACECalculator(models=[torch.load(sys.argv[1], weights_only=False)], head="emt")
crystal = bulk("Cu", a=3.6)
crystal.calc = calculator
BFGS(FrechetCellFilter(crystal, hydrostatic_strain=True), logfile=None).run(1e-5)
bond, stacking = crystal.cell.lengths()[0], [0, 1, 2] * 3 + [0, 2, 1] * 3
twin = Atoms(
    "Cu18",
    scaled_positions=[(site / 3, site / 3, layer / 18) for layer, site in enumerate(stacking)],
    cell=[bond, bond, 18 * bond * (2 / 3) ** 0.5, 90, 90, 60],
    pbc=True,
    calculator=calculator,
)
BFGS(FrechetCellFilter(twin, mask=[0, 0, 1, 0, 0, 0]), logfile=None).run(0.001)
excess = twin.get_potential_energy() - 18 * crystal.get_potential_energy()
print(excess / 2 / twin.cell.area(2) * 16.02176565)
"""


def test_conflicting_families_and_a_foreign_interpreter_share_a_campaign(campaign, mace_file):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "own env"], check=True)
    (packages,) = Path("own env").glob("lib/*/site-packages")
    for pattern in ("ase", "ase-*", "numpy*", "scipy*"):
        for source in Path(sysconfig.get_path("purelib")).glob(pattern):
            (packages / source.name).symlink_to(source)
    assert subprocess.run(["own env/bin/python", "-c", "import grainbench"], capture_output=True).returncode
    potentials = [
        "chgnet-0.3.0",
        "sevennet-0",
        {"name": "tuned", "adapter": "mace", "path": str(mace_file), "head": "emt"},
        {
            "name": "foreign",
            "adapter": "ase",
            "factory": "ase.calculators.emt:EMT",
            "python": "own env/bin/python",
        },
        "emt",
    ]
    campaign.run(
        {
            "potentials": potentials,
            "select": TWIN,
            "tracks": "energy",
            "protocols": "zero",
            "method": {"fmax": 0.001},
        }
    )
    rows = campaign.table("boundaries.csv").set_index("potential")
    assert rows["error_zero"].tolist() == ["none"] * 5
    assert rows.loc["foreign", "g_zero"] == pytest.approx(rows.loc["emt", "g_zero"], abs=1e-9)
    assert rows.loc["chgnet-0.3.0", "g_zero"] == pytest.approx(-0.014, abs=0.005)
    direct = subprocess.check_output([sys.executable, "-c", DIRECT_MACE, mace_file], text=True)
    assert rows.loc["tuned", "g_zero"] == pytest.approx(float(direct.splitlines()[-1]), abs=1e-5)
