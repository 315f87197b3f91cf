"""Each measure against published values, and against calculations that share no code with the track."""

from dataclasses import replace

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.calculators.emt import EMT
from ase.constraints import FixedLine
from ase.optimize import BFGS
from ase.units import GPa

from grainbench.core.boundary import Parent
from grainbench.core.method import Method
from grainbench.core.potential import ModelSpec
from grainbench.core.study import MemoryLedger, Study
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import Model, load_model
from grainbench.stages.bulk import BULK
from grainbench.tracks.crystal.elastic import broken_criterion
from grainbench.tracks.crystal.stage import CRYSTAL

JM2 = 16.02176565
CU, W, ZR = Parent("Cu", "fcc", 3.62, None), Parent("W", "bcc", 3.18, None), Parent("Zr", "hcp", 3.23, 5.17)


def measure(model, parent, *kinds):
    study, tasks = Study(LocalEngine(model), MemoryLedger(), Method()), CRYSTAL.tasks_of(parent)
    values = {name: value for kind in kinds for name, value in study.result(tasks[kind]).values.items()}
    return values, study.result(BULK.task(parent))


@pytest.fixture
def eam(eam_file):
    return lambda name: load_model(ModelSpec("eam", path=str(eam_file(name))))


def test_mishins_published_copper(campaign, eam_file):
    """Mishin et al., Phys. Rev. B 63 (2001) 224106."""
    ids = ["Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_twist_100_100", "Cu_fcc_S9_twist_110_110"]
    mishin = {"name": "mishin", "adapter": "eam", "path": str(eam_file("Cu_mishin1.eam.alloy"))}
    campaign.run_jobs({"potentials": [mishin], "select": {"ids": ids}, "protocols": "zero"})
    found = campaign.table("crystal.csv").set_index("quantity")["value"]
    assert found[["c11", "c12", "c44"]].tolist() == pytest.approx([169.9, 122.6, 76.2], rel=0.01)
    assert found[["e_hcp", "e_bcc"]].tolist() == pytest.approx([0.0076, 0.046], abs=0.002)
    assert found["vacancy"] == pytest.approx(1.272, abs=0.02)
    assert found["stacking_fault"] == pytest.approx(0.0444, abs=0.001)
    assert found["unstable_fault"] == pytest.approx(0.158, abs=0.01)
    surfaces = found[["surface_111", "surface_100", "surface_110"]]
    assert surfaces.tolist() == pytest.approx([1.239, 1.345, 1.475], abs=0.01)
    assert found["bulk_modulus"] == pytest.approx(138.3, rel=0.02)
    assert campaign.table("warnings.csv").empty


def curvature(atoms, calculator, strain, relax=True, size=2e-3):
    """In GPa, from energies alone."""
    energies = []
    for step in (-size, 0, size):
        cell = atoms.copy()
        cell.set_cell(atoms.cell.array @ (np.eye(3) + step * np.array(strain)), scale_atoms=True)
        cell.calc = calculator
        if relax:
            BFGS(cell, logfile=None).run(1e-6)
        energies.append(cell.get_potential_energy())
    return np.diff(energies, 2)[0] / size**2 / atoms.get_volume() / GPa


def constants_from_energies(atoms, calculator, relax=True):
    strains = [np.diag(axes) for axes in ([1, 0, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1])]
    strains.append([(0, 0, 0), (0, 0, 0.5), (0, 0.5, 0)])
    c11, c33, xy, xz, c44 = (curvature(atoms, calculator, strain, relax) for strain in strains)
    return {"c11": c11, "c12": xy / 2 - c11, "c13": (xz - c11 - c33) / 2, "c33": c33, "c44": c44}


def test_bcc_elastic_constants_are_the_energys_curvatures(eam):
    model = eam("W_zhou.eam.alloy")
    found, lattice = measure(model, W, "elastic", "eos")
    expected = constants_from_energies(bulk("W", "bcc", a=lattice.a0, cubic=True), model.calculator)
    modulus = found.pop("bulk_modulus")
    assert found == pytest.approx({name: expected[name] for name in ("c11", "c12", "c44")}, rel=0.01)
    assert modulus == pytest.approx((expected["c11"] + 2 * expected["c12"]) / 3, rel=0.03)


def test_hcp_elastic_constants_include_the_atoms_relaxation(eam):
    model = eam("Zr_mm.eam.fs")
    found, lattice = measure(model, ZR, "elastic")
    atoms = bulk("Zr", "hcp", a=lattice.a0, c=lattice.c0, orthorhombic=True)
    c, rigid = (constants_from_energies(atoms, model.calculator, relax) for relax in (True, False))
    normal = [[c["c11"], c["c12"], c["c13"]], [c["c12"], c["c11"], c["c13"]], [c["c13"], c["c13"], c["c33"]]]
    assert found == pytest.approx(c | {"bulk_modulus": 1 / np.linalg.inv(normal).sum()}, rel=0.01)
    assert rigid["c11"] > 1.03 * found["c11"]


def test_the_basal_fault_is_that_of_a_slab_and_of_the_paper(eam):
    model = eam("Zr_mm.eam.fs")
    found, lattice = measure(model, ZR, "faults")

    def slab_energy(stacking):
        a, sites = lattice.a0, {"A": 0, "B": 1 / 3, "C": 2 / 3}
        atoms = Atoms(
            f"Zr{len(stacking)}", cell=[a, a, 80, 90, 90, 60], pbc=True, calculator=model.calculator
        )
        heights = np.arange(len(stacking)) * lattice.c0 / 2 / 80
        atoms.set_scaled_positions([(sites[s], sites[s], z) for s, z in zip(stacking, heights, strict=True)])
        atoms.set_constraint(FixedLine(range(len(atoms)), (0, 0, 1)))
        BFGS(atoms, logfile=None).run(1e-3)
        return atoms.get_potential_energy() / atoms.cell.area(2) * JM2

    fault = slab_energy("AB" * 5 + "CA" * 5) - slab_energy("AB" * 10)
    assert found["stacking_fault"] == pytest.approx(fault, abs=0.001)
    # Mendelev and Ackland, Phil. Mag. Lett. 87 (2007) 349.
    assert fault == pytest.approx(0.198, abs=0.003) and fault < found["unstable_fault"] < 2 * fault


@pytest.mark.parametrize("parent", [Parent("Al", "fcc", 4.0, None), Parent("Al", "dhcp", 2.83, 9.2)])
def test_the_vacancy_is_that_of_a_larger_cell_in_plain_ase(parent):
    found, _ = measure(Model(EMT()), parent, "vacancy")
    _, fcc = measure(Model(EMT()), Parent("Al", "fcc", 4.0, None))
    atoms = (bulk("Al", a=fcc.a0, cubic=True) * 3)[1:]
    atoms.calc = EMT()
    BFGS(atoms, logfile=None).run(0.005)
    assert found["vacancy"] == pytest.approx(atoms.get_potential_energy() - len(atoms) * fcc.e0, abs=0.015)


@pytest.mark.filterwarnings("ignore:Converting a tensor")
@pytest.mark.neural
def test_float32_gives_the_elastic_constants_of_float64():
    single, double = (load_model(ModelSpec("chgnet", checkpoint="0.3.0", device="cpu")) for _ in range(2))
    double.calculator.network.double()
    for parent in (CU, ZR, Parent("K", "bcc", 5.28, None)):
        kinds = ["elastic"] + ["eos"] * (not parent.hexagonal)
        rough, exact = (measure(model, parent, *kinds)[0] for model in (single, double))
        assert len(exact) >= 4 and rough != exact and rough == pytest.approx(exact, rel=0.03)


def test_an_energy_zero_changes_nothing():
    class Offset(EMT):
        def calculate(self, atoms, *arguments):
            super().calculate(atoms, *arguments)
            self.results["energy"] -= 1500 * len(atoms)

    kinds = CRYSTAL.tasks_of(CU)
    plain, offset = (measure(Model(calculator), CU, *kinds)[0] for calculator in (EMT(), Offset()))
    assert len(plain) == 9 and offset == pytest.approx(plain, rel=1e-4, abs=1e-6)


def test_an_unstable_crystal_has_its_constants_and_no_vacancy():
    study = Study(LocalEngine(Model(EMT())), MemoryLedger(), Method())
    tasks = CRYSTAL.tasks_of(replace(CU, prototype="bcc", a=2.86))
    elastic, vacancy = study.result(tasks["elastic"]), study.result(tasks["vacancy"])
    assert elastic.c11 < elastic.c12 and "c11 > c12" in elastic.instability
    assert (vacancy.values, vacancy.lack, vacancy.atom_calls) == ({}, "unstable_crystal", 0)


def test_borns_criteria_say_whether_the_matrix_is_positive_definite():
    verdicts = set()
    for c11, c12, c13, c33, c44 in np.random.default_rng(0).uniform(-60, 150, (400, 5)):
        cubic = {"c11": c11, "c12": c12, "c44": c44}
        for c in (cubic, cubic | {"c13": c13, "c33": c33}):
            side, axial = c.get("c13", c12), c.get("c33", c11)
            lowest = np.linalg.eigvalsh([[c11, c12, side], [c12, c11, side], [side, side, axial]]).min()
            assert (broken_criterion(c) is None) == (min(lowest, c44) > 0)
            verdicts.add(broken_criterion(c))
    assert len(verdicts) == 6
