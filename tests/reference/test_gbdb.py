import numpy as np
import pandas as pd
import pytest
from ase.build import bulk

from grainbench.core.errors import InputError
from grainbench.reference.datasets import importer
from grainbench.reference.datasets.gbdb import SHIPPED, TABLE, dft_cell, reference_boundaries


def test_the_shipped_set_is_whole():
    table = pd.read_csv(SHIPPED / TABLE)
    assert table["gb_id"].is_unique
    assert table["family"].value_counts().to_dict() == {"fcc": 160, "bcc": 130, "hcp": 26}
    assert table["ev_quality"].value_counts().to_dict() == {
        "reference": 250,
        "unreliable_residual_strain": 51,
        "no_relaxed_structure": 15,
    }
    assert (table["dft_gb_energy"] < 0).sum() == 7
    assert table["dft_wsep_jm2"].notna().all()


def test_excess_volumes_follow_from_the_shipped_cells():
    for boundary in reference_boundaries():
        if boundary.has_relaxed_cell:
            cell, parent = dft_cell(boundary, "relaxed"), boundary.parent
            in_cell = {"fcc": 4, "bcc": 2, "hcp": 2, "dhcp": 4}[parent.prototype]
            omega = (parent.a**2 * parent.c * 3**0.5 / 2 if parent.c else parent.a**3) / in_cell
            expected = (cell.get_volume() - len(cell) * omega) / (2 * cell.cell.area(2))
            assert boundary.dft_excess_volume == pytest.approx(expected, abs=1e-3), boundary.gb_id


def as_stored(atoms):
    sites = [{"species": [{"element": atom.symbol}], "abc": list(atom.scaled_position)} for atom in atoms]
    return {"lattice": {"matrix": atoms.cell.array.tolist()}, "sites": sites}


@pytest.mark.parametrize(
    ("stretch", "quality"),
    [(1, "no_relaxed_structure"), (1.005, "reference"), (1.02, "unreliable_residual_strain")],
)
def test_the_importer_grades_a_crystal_with_a_known_strain(stretch, quality):
    initial = bulk("Cu", a=3.6, cubic=True) * (1, 1, 10)
    final = initial[np.random.default_rng(0).permutation(len(initial))]
    final.set_cell(final.cell * [1, 1, stretch], scale_atoms=True)
    final.rotate(30, "x", rotate_cell=True)
    record = {
        "initial_structure": as_stored(initial)
        | {"init_cell": as_stored(bulk("Cu", a=3.6)), "join_plane": [0, 0, 1]},
        "final_structure": as_stored(final),
        **{
            "sigma": 5,
            "type": "twist",
            "rotation_axis": [0, 0, 1],
            "gb_plane": [0, 0, -1],
            "rotation_angle": 36.87,
        },
        **{"material_id": "mp-30", "gb_energy": 0.7, "w_sep": 2.0},
    }
    row, _ = importer.import_record(record)
    assert (row["gb_id"], row["ev_quality"], row["dft_a0"]) == ("Cu_fcc_S5_twist_001_00m1", quality, 3.6)
    if stretch > 1:
        assert row["interior_strain"] == pytest.approx(stretch - 1, abs=1e-6)
        assert row["dft_excess_volume"] == pytest.approx(36 * (stretch - 1) / 2, abs=1e-6)


def test_the_importer_refuses_another_file(tmp_path):
    (tmp_path / "gb_data.json").write_text("[]")
    with pytest.raises(InputError, match="SHA-256"):
        importer.import_reference(tmp_path / "gb_data.json", tmp_path / "out")
    assert not (tmp_path / "out").exists()
