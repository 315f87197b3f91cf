"""The EAM adapter and the shipped EAM results, against LAMMPS itself on published files."""

import numpy as np
import pytest
from ase import units
from ase.build import bulk
from ase.eos import EquationOfState

from grainbench.baselines.shipped import all_baselines
from grainbench.core.config import PotentialEntry
from grainbench.core.potential import ModelSpec
from grainbench.potentials.resolve import resolve_potentials
from grainbench.runtime.model import load_model

from support.in_lammps import in_lammps, numbers

PUBLISHED = [
    "Cu_u3.eam",
    "Al_jnp.eam",
    "AlCu.eam.alloy",
    "CoAl.eam.alloy",
    "Cu_mishin1.eam.alloy",
    "W_zhou.eam.alloy",
    "CuZr_mm.eam.fs",
    "NiAlH_jea.eam.fs",
]
VOLUMES = np.linspace(0.94, 1.06, 7)
# In the basal plane, and along c. Each changes the volume as the crystal track's strains do:
# CoAl's table is so rough that its modulus depends on that.
STRAINS = np.kron(np.diag([0.5, 1]), [[-0.004], [-0.002], [0.002], [0.004]])


def style_of(name):
    return name[name.index(".") + 1 :].replace(".", "/")


def rattled(elements):
    """From so dense that the embedding table is passed, to so thin that most atoms are alone."""
    for seed, a in enumerate([*np.linspace(2.21, 4.41, 12), 6.51, 8.01]):
        atoms = bulk("Cu", a=a, cubic=True).repeat((2, 1, 1))
        atoms.symbols = np.resize(elements, len(atoms))
        atoms.rattle(0.06 * a, seed=seed)
        yield atoms


def test_energy_stress_and_forces_are_those_of_lammps(tmp_path, eam_file):
    models = [load_model(ModelSpec("eam", path=str(eam_file(name)))) for name in PUBLISHED]
    cases = [
        (style_of(name), eam_file(name), list(rattled(model.elements)))
        for name, model in zip(PUBLISHED, models, strict=True)
    ]
    for model, (_, path, cells), expected in zip(models, cases, in_lammps(cases, tmp_path), strict=True):
        found = np.array([numbers(atoms, model.calculator) for atoms in cells])
        assert found == pytest.approx(np.array(expected), rel=1e-9, abs=1e-8), path.name
        assert model.energies(cells) == found[:, 0].tolist()


def test_each_shipped_lattice_and_bulk_modulus_is_that_of_lammps(tmp_path, eam_file):
    """A cubic crystal's modulus is from a fit over 6 % in volume, a hexagonal one's from small strains."""
    shipped = [baseline for baseline in all_baselines() if baseline.about["adapter"] == "eam"]
    cases, claims = [], []
    for baseline in shipped:
        (name,) = baseline.about["files"]
        entry = PotentialEntry(name="x", adapter="eam", path=eam_file(name))
        assert resolve_potentials([entry], tmp_path)[0].fingerprint == baseline.potential.fingerprint
        rows = baseline.records.values()
        (lattice,) = (row for row in rows if row["kind"] == "bulk")
        (modulus,) = (row["bulk_modulus"] for row in rows if row["bulk_modulus"])
        element, family = lattice["item"].split("_")
        a, c = lattice["a0"], lattice["c0"]
        if family == "hcp":
            cells = [bulk(element, family, a=a * (1 + x), c=c * (1 + z)) for x, z in STRAINS]
        else:
            cells = [bulk(element, family, a=a * volume ** (1 / 3)) for volume in VOLUMES]
            cells += [bulk(element, family, a=a * scale) for scale in (0.999, 1.001)]
        cases.append((style_of(name), eam_file(name), cells))
        claims.append((family, modulus))

    assert len(cases) == 21
    for (_, path, cells), (family, modulus), rows in zip(
        cases, claims, in_lammps(cases, tmp_path), strict=True
    ):
        energies, xx, _, zz = np.array(rows)[:, :4].T
        if family == "hcp":
            design = np.column_stack([np.ones(len(STRAINS)), STRAINS])
            fitted = np.linalg.lstsq(design, np.column_stack([xx, zz]), rcond=None)[0]
            stress, stiffness = fitted[0], fitted[1:].T
            assert np.abs(np.linalg.solve(stiffness, stress)).max() < 1e-3, path.name
            expected = 1 / (np.linalg.solve(stiffness, [1, 1]) @ [2, 1])
        else:
            assert xx[-2] < 0 < xx[-1], path.name  # so LAMMPS's own a₀ is within 0.1 %
            volumes = [atoms.get_volume() for atoms in cells[:-2]]
            expected = EquationOfState(volumes, energies[:-2], "birchmurnaghan").fit()[2]
        assert modulus == pytest.approx(expected / units.GPa, rel=0.005), path.name


def test_a_coarse_table_gives_the_bulk_modulus_that_lammps_does(eam_file):
    """LAMMPS gives 77 GPa, and a spline with a smooth second derivative 68."""
    model = load_model(ModelSpec("eam", path=str(eam_file("AlCu.eam.alloy"))))
    cells = [bulk("Al", a=4.05 * (1 + strain)) for strain in (-0.002, 0.002)]
    stresses = [numbers(atoms, model.calculator)[1] for atoms in cells]
    assert np.diff(stresses)[0] / 0.012 / units.GPa == pytest.approx(77, abs=0.5)


def test_an_answer_does_not_depend_on_the_cells_before_it(eam_file):
    spec, random = ModelSpec("eam", path=str(eam_file("NiAlH_jea.eam.alloy"))), np.random.default_rng(0)
    model, atoms = load_model(spec), bulk("Ni", a=3.5) * (1, 3, 7)
    atoms.symbols[::4] = "Al"
    for step in range(40):
        atoms.positions += random.normal(0, 0.03, (len(atoms), 3))
        atoms.set_cell(atoms.cell.array @ (np.eye(3) + random.normal(0, 0.004, (3, 3))), scale_atoms=True)
        atoms.positions[step % 7] += atoms.cell[step % 3] * 3 * (step % 9 == 0)
        (own,) = model.derivatives([atoms])
        if step % 4 == 3:
            for found, fresh in zip(own, load_model(spec).derivatives([atoms])[0], strict=True):
                np.testing.assert_array_equal(found, fresh)
    atoms.positions[0] = np.nan
    with pytest.raises(ValueError, match="far outside"):
        model.derivatives([atoms])
