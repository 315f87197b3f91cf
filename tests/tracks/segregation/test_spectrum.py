"""Segregation on any boundary, against plain ASE and against what must hold for any potential."""

from functools import cache

import numpy as np
import pytest
from ase.calculators.emt import EMT
from ase.geometry import find_mic
from ase.optimize import LBFGS
from ase.units import kB

import grainbench
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import load_model

from support.cells import JM2, area, as_slab, disguised

TILT, TWIN = "Cu_fcc_S5_tilt_100_0m1m3", "Cu_fcc_S3_twist_111_111"
SMALL = {"spacing": 5, "reach": 3}


@pytest.fixture(scope="module")
def model(eam_file):
    return cache(lambda name: load_model(ModelSpec("eam", path=str(eam_file(name)))).calculator)


@pytest.fixture(scope="module")
def aluminium(model):
    return grainbench.segregation(TILT, "Al", model("AlCu.eam.alloy"), **SMALL)


def energy_with(host, atom, solute, calculator):
    atoms = host.copy()
    if solute == "vacancy":
        del atoms[atom]
    else:
        atoms.symbols[atom] = solute
    atoms.calc = calculator
    assert LBFGS(atoms, logfile=None).run(0.005, 500)
    return atoms.get_potential_energy()


@pytest.mark.parametrize(
    ("name", "gb_id", "solute"),
    [("AlCu.eam.alloy", TILT, "Al"), ("NiAlH_jea.eam.alloy", "Ni_fcc_S5_tilt_100_0m1m3", "Al")],
)
def test_every_site_agrees_with_plain_ase(model, name, gb_id, solute):
    found, plain = (
        grainbench.segregation(gb_id, solute, model(name), symmetry=False, **SMALL),
        model(name),
    )
    host, upper = found.host, found.host.arrays["grain"] == 2
    assert min(host.cell.lengths()) >= 5
    # The two boundaries are half a cell apart, and the first site lies on one.
    heights = host.get_scaled_positions()[:, 2]
    deepest = np.abs((heights - heights[found.sites["atom"].iloc[0]]) % 0.5 - 0.25).argmin()
    cleaved = host.copy()
    cleaved.positions[upper, 2] += 15
    cleaved.cell[2, 2] += 30
    cleaved.calc = plain
    LBFGS(cleaved, logfile=None).run(0.005)
    inside, outside = (
        np.array([energy_with(cell, atom, solute, plain) for atom in found.sites["atom"]])
        - energy_with(cell, deepest, solute, plain)
        for cell in (host, cleaved)
    )
    assert np.ptp(inside) > 0.03
    assert found.sites["e_seg_ev"].to_numpy() == pytest.approx(inside, abs=0.005)
    assert found.sites["potency_ev"].to_numpy() == pytest.approx(inside - outside, abs=0.01)


def test_symmetry_gives_the_spectrum_of_every_site(model, aluminium):
    every = grainbench.segregation(TILT, "Al", model("AlCu.eam.alloy"), symmetry=False, **SMALL)
    assert aluminium.coverage(600, 0.01) == pytest.approx(every.coverage(600, 0.01), rel=0.01)
    distinct, every = aluminium.sites, every.sites
    assert len(distinct) < len(every) == distinct["multiplicity"].sum()
    for column in ("e_seg_ev", "distance_a"):
        expanded = np.repeat(distinct[column], distinct["multiplicity"])
        assert sorted(expanded) == pytest.approx(sorted(every[column]), abs=0.002)


def test_a_users_slab_gives_the_spectrum_of_the_built_boundary(model, aluminium):
    calculator = model("AlCu.eam.alloy")
    cell = grainbench.evaluate(TILT, calculator, method={"grain_thickness": 20}).atoms
    found = grainbench.segregation(disguised(as_slab(cell, 0.05, 0.95), 0), "Al", calculator, **SMALL).sites
    for column in ("multiplicity", "e_seg_ev", "potency_ev"):
        assert found[column].tolist() == pytest.approx(aluminium.sites[column].tolist(), abs=0.02)


def test_the_host_as_its_own_solute_gives_zero():
    sites = grainbench.segregation(TILT, "cu", EMT(), **SMALL).sites
    assert sites[["e_seg_ev", "potency_ev"]].abs().max().max() < 1e-9


class Offset(EMT):
    def calculate(self, atoms, *arguments):
        super().calculate(atoms, *arguments)
        self.results["energy"] += 7.0 * atoms.symbols.count("Ag") - 3.0 * atoms.symbols.count("Cu")


@pytest.mark.parametrize("solute", ["Ag", "vacancy"])
def test_a_constant_in_an_elements_energy_changes_nothing(solute):
    small = SMALL | {"method": {"grid": 1}}
    plain, offset = (grainbench.segregation(TWIN, solute, kind(), **small).sites for kind in (EMT, Offset))
    for column in ("e_seg_ev", "potency_ev"):
        assert offset[column].tolist() == pytest.approx(plain[column].tolist(), abs=1e-6)


def test_it_tends_to_zero_far_from_the_boundary(model):
    thick = {"spacing": 5, "reach": 12, "method": {"grain_thickness": 30}}
    sites = grainbench.segregation(
        "Cu_fcc_S5_tilt_100_0m1m3", "vacancy", model("Cu_mishin1.eam.alloy"), **thick
    ).sites
    assert sites["e_seg_ev"].min() < -0.2
    assert sites.query("distance_a > 10")["e_seg_ev"].abs().max() < 0.01


def test_coverage_has_the_right_limits(aluminium, model):
    sites, cells = (
        aluminium.sites.query("not collapsed"),
        area(aluminium.host)
        / area(grainbench.evaluate(TILT, model("AlCu.eam.alloy"), protocol="stable").atoms),
    )
    density = sites["multiplicity"] * cells / area(aluminium.host)
    binds = sites["e_seg_ev"] < 0
    cold = aluminium.coverage(1, 0.01)
    assert cold.mean_occupancy == pytest.approx(density[binds].sum() / density.sum(), abs=0.01)
    assert cold.wsep_change_jm2 == pytest.approx(
        -(density * sites["potency_ev"])[binds].sum() * JM2, abs=0.01
    )
    assert not cold.dilute
    warmer = [aluminium.coverage(kelvin, 0.01).mean_occupancy / 0.01 - 1 for kelvin in (1000, 3000, 10_000)]
    assert warmer == sorted(warmer, reverse=True)
    assert 0 < warmer[-1] < np.expm1(-sites["e_seg_ev"].min() / (kB * 10_000))
    assert aluminium.coverage(600, 1 - 1e-12).mean_occupancy == pytest.approx(1)
    henry = 1e-9 * (density * (np.exp(-sites["e_seg_ev"] / (kB * 600)) - 1)).sum() * 100
    assert aluminium.coverage(600, 1e-9).excess_per_nm2 == pytest.approx(henry, rel=1e-4)
    assert aluminium.coverage(600, 1e-9).dilute


def test_a_vacancy_that_a_neighbour_fills_is_marked(model):
    found = grainbench.segregation(
        "Cu_fcc_S9_tilt_110_2m2m1", "vacancy", model("Cu_mishin1.eam.alloy"), reach=3
    )
    filled = []
    for site, atom in found.sites["atom"].items():
        cell, others = found.atoms(site), np.delete(found.host.positions, atom, axis=0)
        to_vacancy = find_mic(cell.positions - found.host.positions[atom], cell.cell)[1]
        filled += [site] * bool((to_vacancy < np.linalg.norm(cell.positions - others, axis=1)).any())
    assert filled
    assert found.sites.loc[filled, "collapsed"].all()
    assert not found.sites["collapsed"].all()


def test_a_solute_finds_no_saddle_to_push_the_boundary_off(model):
    """The unshifted build of this boundary is one."""
    found = grainbench.segregation("Ni_fcc_S5_tilt_100_0m21", "Al", model("NiAlH_jea.eam.alloy"), **SMALL)
    assert not found.sites["collapsed"].any()


def test_a_vacancy_that_moves_away_is_marked_and_left_out(model):
    found = grainbench.segregation(
        "Ni_fcc_S5_tilt_100_0m21", "vacancy", model("NiAlH_jea.eam.alloy"), **SMALL
    )
    assert found.sites.loc[found.sites["e_seg_ev"].idxmin(), "collapsed"]
    sound = found.sites.query("not collapsed")["e_seg_ev"].min()
    assert found.coverage(600, 1e-9).peak_occupancy == pytest.approx(
        1e-9 * np.exp(-sound / (kB * 600)), rel=1e-3
    )


def test_sites_that_the_boundary_migrates_to_are_marked(model):
    sites = grainbench.segregation("Cu_fcc_S3_tilt_111_1m10", "vacancy", model("CuZr_mm.eam.fs")).sites
    far = sites.query("distance_a > 4")
    assert far["collapsed"].tolist() == (far["e_seg_ev"] < -0.3).tolist()
    assert 0 < far["collapsed"].sum() < len(far)


def test_bad_arguments_are_refused(aluminium):
    with pytest.raises(grainbench.InputError, match="unknown solute 'vacancie'; did you mean 'vacancy'"):
        grainbench.segregation(TILT, "vacancie", EMT())
    with pytest.raises(grainbench.InputError, match=r"above method.max_atoms"):
        grainbench.segregation(TILT, "Ag", EMT(), spacing=90)
    with pytest.raises(grainbench.InputError, match="concentration"):
        aluminium.coverage(600, 5)
