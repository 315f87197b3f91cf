"""A user's own cells, against the same boundaries as built, and against plain ASE."""

from functools import cache
from pathlib import Path

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.calculators.emt import EMT
from pymatgen.io.ase import AseAtomsAdaptor

import grainbench
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import load_model

from support.cells import (
    JM2,
    area,
    as_slab,
    disguised,
    eam,
    grain,
    mirrored,
    relaxed,
    relaxed_crystal,
    sigma5,
)

FILES = {"Cu": "Cu_mishin1.eam.alloy", "W": "W_zhou.eam.alloy", "Zr": "Zr_mm.eam.fs"}
FILES |= {"Mg": "Mg_mm.eam.fs", "CoAl": "CoAl.eam.alloy", "NiAl": "NiAlH_jea.eam.alloy"}
PUBLISHED = Path(__file__).parents[2] / "examples/structures"
REFERENCE = grainbench.load_reference().query("element in ('Cu', 'W', 'Zr')")


@pytest.fixture(scope="module")
def model(eam_file):
    return cache(lambda name: load_model(ModelSpec("eam", path=str(eam_file(FILES[name])))).calculator)


@pytest.mark.parametrize("seed", range(len(REFERENCE)))
def test_a_reference_boundary_in_disguise_keeps_its_values(model, seed):
    gb_id, element, family = REFERENCE.iloc[seed][["gb_id", "element", "family"]]
    built = grainbench.evaluate(gb_id, model(element), protocol="zero")
    found = grainbench.evaluate(disguised(built.atoms, seed), model(element), protocol="hybrid")
    assert (found.boundary.element, found.boundary.family, found.start) == (element, family, "zero")
    assert found.gamma == pytest.approx(built.gamma, abs=0.001)
    assert found.excess_volume == pytest.approx(built.excess_volume, abs=0.02)


@pytest.mark.parametrize("state", ["initial", "relaxed"])
def test_exported_files_read_back(campaign, eam_file, state):
    ids = ["Cu_fcc_S5_tilt_100_0m1m3", "W_bcc_S3_tilt_110_1m1m2", "Zr_hcp_S7_twist_0001_0001"]
    potentials = [
        {"name": name, "adapter": "eam", "path": str(eam_file(FILES[name]))} for name in ("Cu", "W", "Zr")
    ]
    config = {"potentials": potentials, "protocols": ["zero"], "tracks": ["energy"]}
    campaign.run_jobs(config | {"select": {"ids": ids}})
    built = campaign.table("boundaries.csv").dropna(subset="g_zero").set_index("gb_id")["g_zero"]
    campaign.invoke("export", "--state", state, "--format", "poscar")
    rows = ["gb_id,structure"]
    for seed, (gb_id, ending) in enumerate(zip(ids, ("vasp", "cif", "extxyz"), strict=True)):
        (exported,) = campaign.path.glob(f"exported/*/{gb_id}.*")
        disguised(ase.io.read(exported), seed).write(f"{seed}.{ending}")
        rows.append(f"{gb_id},{seed}.{ending}")
    Path("mine.csv").write_text("\n".join(rows))
    campaign.run_jobs(config | {"boundaries": "mine.csv"})
    found = campaign.table("boundaries.csv").dropna(subset="g_zero").set_index("gb_id")
    assert found["g_zero"].to_dict() == pytest.approx(built.to_dict(), abs=0.005)
    assert set(found["build_variant"]) == {"as_given"}


@pytest.mark.parametrize(
    "gb_id", ["Cu_fcc_S5_tilt_100_0m1m3", "W_bcc_S3_tilt_110_1m1m2", "Zr_hcp_S7_twist_0001_0001"]
)
def test_a_slab_agrees_with_the_periodic_cell(model, gb_id):
    calculator = model(gb_id.split("_")[0])
    built = grainbench.evaluate(gb_id, calculator, protocol="zero", method={"grain_thickness": 28})
    found = grainbench.evaluate(disguised(as_slab(built.atoms, 0.1, 0.9), 1), calculator)
    assert found.boundary.is_slab
    assert found.gamma == pytest.approx(built.gamma, abs=0.003)
    assert found.excess_volume == pytest.approx(built.excess_volume, abs=0.02)
    assert found.wsep == pytest.approx(built.wsep, abs=0.01)


@pytest.mark.parametrize(
    ("name", "sigma", "plane", "protocol"),
    [
        ("s3_110_112", 3, "1 -1 2", "zero"),
        ("s9_110_114", 9, "1 -1 4", "zero"),
        ("s3_110_111", 3, "1 -1 1", "shifted"),
    ],
)
def test_published_slabs_agree_with_the_same_boundaries_built(model, name, sigma, plane, protocol):
    found = grainbench.evaluate(ase.io.read(PUBLISHED / f"POSCAR_{name}"), model("W"))
    built = grainbench.make_boundary("W", "bcc", sigma, "1 1 0", plane)
    assert found.gamma == pytest.approx(
        grainbench.evaluate(built, model("W"), protocol=protocol).gamma, abs=0.001
    )
    assert found.boundary.gb_plane == tuple(map(abs, built.gb_plane))


def test_the_scan_moves_one_grain_of_a_users_cell(model):
    """Zhou's Σ3 (111) drops from 2.762 to 2.517 by a shift. Before it relaxes, the scan can see that."""
    crystal = bulk("W", "bcc", a=3.2, cubic=True)
    spacing = 3.2 / 12**0.5
    cell = mirrored(crystal, [(1, -1, 0), (0, 1, -1)], 18 * spacing)
    boundary = grainbench.find_boundary(disguised(cell, 0), type="twist")
    found = grainbench.evaluate(boundary, model("W"), protocol="hybrid", method={"grid": 6})
    assert found.start == "shifted"
    assert found.gamma == pytest.approx(2.517, abs=0.005)


def test_a_cell_that_would_cleave_into_part_layers_has_no_work_of_separation(model):
    assert (
        grainbench.evaluate(grainbench.evaluate("W_bcc_S5_twist_100_100", model("W")).atoms, model("W")).wsep
        is None
    )


def compound(name, a):
    if name == "CoAl":
        return Atoms("CoAl", scaled_positions=[(0, 0, 0), (0.5, 0.5, 0.5)], cell=[a] * 3, pbc=True)
    crystal = bulk("Ni", "fcc", a=a, cubic=True)
    crystal.symbols[0] = "Al"
    return crystal


def compound_boundary(name, a):
    crystal = compound(name, a)
    return sigma5(crystal) if name == "CoAl" else mirrored(crystal, [(1, -1, 0), (0, 1, -1)], 9 * a / 3**0.5)


@pytest.mark.parametrize("antisites", [0, 1])
@pytest.mark.parametrize(
    ("name", "a", "metal", "lattice"), [("CoAl", 2.86, "Co", "hcp"), ("NiAl", 3.57, "Ni", "fcc")]
)
def test_a_compound_agrees_with_plain_ase(eam_file, model, name, a, metal, lattice, antisites):
    plain = eam(eam_file(FILES[name]))
    crystal, e0 = relaxed_crystal(compound(name, a), plain)
    cell = compound_boundary(name, crystal.cell[0, 0])
    on_boundary = np.flatnonzero((cell.positions[:, 2] < 0.1) & (cell.symbols == "Al"))
    cell.symbols[on_boundary[:antisites]] = metal
    energy = relaxed(cell, plain).get_potential_energy()
    pure = {
        metal: relaxed_crystal(bulk(metal, lattice), plain)[1],
        "Al": relaxed_crystal(bulk("Al"), plain)[1],
    }
    share = {symbol: np.mean(crystal.symbols == symbol) for symbol in pure}
    expected = {}
    for rich, poor in ((metal, "Al"), ("Al", metal)):
        mu = {rich: pure[rich], poor: (e0 - share[rich] * pure[rich]) / share[poor]}
        expected[rich] = (energy - sum(mu[symbol] for symbol in cell.symbols)) / (2 * area(cell)) * JM2

    found = grainbench.evaluate(disguised(cell, antisites), model(name), protocol="zero")
    assert found.gamma == pytest.approx(np.mean(list(expected.values())), abs=0.002)
    assert found.gamma_ends == pytest.approx(expected if antisites else {}, abs=0.002)
    assert (np.ptp(list(expected.values())) > 0.05) == bool(antisites)
    named = grainbench.evaluate(
        grainbench.find_boundary(cell, rich=f"{metal}-rich"), model(name), protocol="zero"
    )
    assert named.gamma == pytest.approx(expected[metal], abs=0.002)


def test_a_compounds_slab_agrees_with_its_periodic_cell_whatever_its_surfaces_hold(model):
    cell = sigma5(compound("CoAl", 2.86), periods=3)
    cell.positions[cell.positions[:, 2] < 0.1, 2] += 0.01
    periodic = grainbench.evaluate(cell, model("CoAl"))
    slab = as_slab(periodic.atoms, 0.08, 0.92)
    top = slab.positions[:, 2].argmax()
    slab.symbols[top] = "Al" if slab.symbols[top] == "Co" else "Co"
    found = grainbench.evaluate(disguised(slab, 0), model("CoAl"))
    assert found.gamma == pytest.approx(periodic.gamma, abs=0.01)
    assert not found.gamma_ends


def test_a_solute_is_referred_to_its_pure_crystal():
    cell = grainbench.evaluate("Cu_fcc_S5_tilt_100_0m1m3", EMT(), protocol="zero").atoms.copy()
    cell.symbols[int(np.abs(cell.get_scaled_positions()[:, 2] - 0.5).argmin())] = "Ag"
    mu = {symbol: relaxed_crystal(bulk(symbol), EMT())[1] for symbol in ("Cu", "Ag")}
    excess = relaxed(cell, EMT()).get_potential_energy() - sum(mu[symbol] for symbol in cell.symbols)
    found = grainbench.evaluate(AseAtomsAdaptor.get_structure(disguised(cell, 3)), EMT())
    assert found.gamma_ends == pytest.approx({"Ag": excess / (2 * area(cell)) * JM2}, abs=0.002)
    assert (found.boundary.element, found.boundary.elements) == ("Cu", ("Cu", "Ag"))
    assert np.isnan(found.excess_volume)


def test_a_disordered_alloy_needs_a_bulk_file_and_takes_its_lattice_and_energy():
    rng = np.random.default_rng(0)
    cell = mirrored(bulk("Cu", a=3.6, cubic=True), [(1, -1, 0), (0, 1, -1)], 9 * 3.6 / 3**0.5)
    alloy = bulk("Cu", a=3.6, cubic=True) * 2
    for atoms in (cell, alloy):
        atoms.symbols[rng.permutation(len(atoms))[::2]] = "Ni"
    with pytest.raises(grainbench.InputError, match=r"not ordered.*`bulk`"):
        grainbench.find_boundary(cell)
    found = grainbench.evaluate(grainbench.find_boundary(cell, bulk=disguised(alloy, 0)), EMT())
    reference = relaxed(alloy, EMT(), (1,) * 6, 1e-4)
    excess = found.atoms.get_potential_energy() - len(cell) / len(alloy) * reference.get_potential_energy()
    assert found.gamma == pytest.approx(excess / (2 * area(found.atoms)) * JM2, abs=1e-3)
    assert area(found.atoms) / area(cell) == pytest.approx(
        (reference.get_volume() / alloy.get_volume()) ** (2 / 3), 0.005
    )


def test_grains_that_want_different_planes_share_the_mean(model):
    """Copper's (100) on its (110): three spacings of 2.556 Å against two of 3.615, which differ by 6 %."""
    crystal = bulk("Cu", a=3.615, cubic=True)
    lower = grain(crystal, [(0.5, 0.5, 0), (-1.5, 1.5, 0)], 0, 5 * 3.615)
    upper = grain(crystal, [(0.5, 0.5, 0), (0, 0, 2)], 0, 7 * 3.615 / 2**0.5)
    widths = np.array([lower.cell[1, 1], upper.cell[1, 1]])
    for part in (lower, upper):
        part.set_cell([part.cell[0], (0, widths.mean(), 0), part.cell[2]], scale_atoms=True)
    upper.positions[:, 2] += lower.cell[2, 2] + 0.3
    cell = lower + upper
    cell.cell[2, 2] += upper.cell[2, 2] + 1.2
    found = grainbench.evaluate(disguised(cell, 0), model("Cu"))
    assert sorted(found.atoms.cell.lengths()[:2]) == pytest.approx([2.556, widths.mean()], abs=0.002)
    assert "strained by 3.0 %" in next(one.message for one in found.warnings if one.kind == "strained_grains")


# For each twin: two lattice vectors in its plane, in a₁, a₂ and c, other than grainbench's own.
TWINS = {
    "{10-11}": [(0, 1, 0), (-1, -1, 1)],
    "{10-12}": [(0, 1, 0), (-2, 0, 1)],
    "{11-21}": [(1, -1, 0), (0, -1, 1)],
    "{11-22}": [(1, -1, 0), (-2, 0, 1)],
}


@pytest.mark.parametrize(("element", "plane"), [*(("Zr", plane) for plane in TWINS), ("Mg", "{10-12}")])
def test_a_twin_agrees_with_a_grain_turned_about_its_normal(eam_file, model, element, plane):
    """Here the second grain is the first turned by 180°, as twinning is defined, and slides to fit."""
    plain = eam(eam_file(FILES[element]))
    crystal, e0 = relaxed_crystal(bulk(element), plain)
    spacing = crystal.get_volume() / np.linalg.norm(np.cross(*(np.array(TWINS[plane]) @ crystal.cell)))
    heights = np.sort(grain(crystal, TWINS[plane], 0, 2 * spacing).positions[:, 2])
    cut = heights[np.diff(heights).argmax() :][:2].mean()
    lower = grain(crystal, TWINS[plane], cut, cut + round(30 / spacing) * spacing)
    thickness, starts = lower.cell[2, 2], []
    for shift in np.indices((12, 12)).reshape(2, -1).T / 12:
        upper = lower.copy()
        upper.positions = upper.positions * (-1, -1, 1) + (*(shift @ lower.cell[:2, :2]), thickness)
        slab = lower + upper
        slab.cell[2, 2] = 2 * thickness + 12
        starts.append((plain.get_potential_energy(slab), slab))
    joined = relaxed(min(starts, key=lambda start: start[0])[1], plain, (0,) * 6)
    lower.cell[2, 2] += 12
    excess = (
        joined.get_potential_energy()
        - relaxed(lower, plain, (0,) * 6).get_potential_energy()
        - len(lower) * e0
    )
    found = grainbench.evaluate(
        grainbench.make_twin(element, plane), model(element), protocol="hybrid", method={"grid": 6}
    )
    assert found.start == "shifted"
    assert found.gamma == pytest.approx(excess / area(lower) * JM2, abs=0.002)
