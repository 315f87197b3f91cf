"""Export, a stand-in calculation in each code's format, and import give back the energies."""

from pathlib import Path

import ase.io
import numpy as np
import pandas as pd
import pytest
from ase.build import bulk
from ase.constraints import FixAtoms

from grainbench.core.errors import InputError
from grainbench.dft.finding import read_runs

from support.dft_outputs import (
    CONFIG,
    TILT,
    TWIN,
    WRITERS,
    castep,
    computed,
    extxyz,
    imported,
    outcar,
    relaxed,
    vasprun,
)

ASE_FILES = Path(ase.__file__).parent / "test" / "testdata"


def own_gamma(fitted, gb_id):
    return fitted.table("boundaries.csv").set_index("gb_id")["g_zero"][gb_id]


@pytest.mark.parametrize("file", WRITERS)
def test_each_format_gives_back_the_energies_and_lists_what_it_cannot_use(campaign, fitted, steps, file):
    write, whole = WRITERS[file], WRITERS[file](steps["tilt"])
    runs, printed = imported(
        campaign,
        {
            f"{TILT}.zero.relaxed/{file}": whole,
            f"crystal/{file}.gz": write(steps["bulk"]).replace("\n", "\r\n"),
            f"cut/{file}": whole[: whole.index("\n", len(whole) * 3 // 4) + 1],
            f"harder/{file}": write(steps["twin"], cutoff=520),
            f"stuck/{file}": write(steps["twin"], converged=False),
        },
    )
    last = runs.groupby(lambda name: name.partition("/")[0]).last()
    assert list(last["status"]) == ["boundary", "bulk", "truncated", "unmatched", "unconverged"]
    assert "the settings differ" in last["reason"]["harder"] and "the settings differ" in printed
    (row,) = pd.read_csv("imported/imported.csv").itertuples()
    assert (row.gb_id, row.made_from) == (f"dft-{TILT}", TILT)
    assert row.dft_gb_energy == pytest.approx(own_gamma(fitted, TILT), abs=2e-6)

    frames = [frame for frame in ase.io.read("imported/train.extxyz", ":") if len(frame) > 1]
    assert [frame.info["made_from"] for frame in frames] == [TILT] * 2
    for frame, step in zip(frames, steps["tilt"], strict=True):
        assert frame.get_potential_energy() == pytest.approx(step.get_potential_energy(), abs=1e-6)
        np.testing.assert_allclose(frame.get_forces(), step.get_forces(), atol=1e-6)
        np.testing.assert_allclose(frame.get_stress(), step.get_stress(), atol=1e-6)
    assert {len(frame) for frame in ase.io.read("imported/train-2.extxyz", ":")} == {len(steps["twin"][0])}


def changed(atoms, scale=(1, 1, 1), drop=0, vacuum=0):
    atoms = atoms[np.argsort(atoms.positions[:, 2])][drop:]
    atoms.set_cell(atoms.cell * scale, scale_atoms=True)
    if vacuum:
        atoms.center(vacuum, axis=2)
    return atoms


def alloyed(atoms):
    atoms = atoms.copy()
    atoms.symbols[np.argmin(atoms.positions[:, 2])] = "Ag"
    return atoms


CASES = {
    "a single point": ("unrelaxed", "a force of", lambda s: {"gb/OUTCAR": outcar(s["tilt"][:1])}),
    "no bulk": ("unmatched", "no finished run is of its bulk Cu", lambda s: {"bulk/OUTCAR": ""}),
    "another lattice": (
        *("unmatched", "no finished run is of its bulk Cu"),
        lambda s: {"bulk/OUTCAR": outcar(relaxed(bulk("Cu", "bcc", a=2.85), cell=True))},
    ),
    "another code": (
        "unmatched",
        "code is VASP against CASTEP",
        lambda s: {"bulk/OUTCAR": castep(s["bulk"])},
    ),
    "another pseudopotential": (
        *("unmatched", "Cu 22Jun2005 against PAW_PBE Cu_pv"),
        lambda s: {"bulk/OUTCAR": outcar(s["bulk"]).replace("PBE Cu", "PBE Cu_pv")},
    ),
    "few k-points": ("unmatched", "k-points are", lambda s: {"gb/OUTCAR": outcar(s["twin"], spacing=0.9)}),
    "a stressed bulk": (
        *("unmatched", "under a stress"),
        lambda s: {"bulk/OUTCAR": outcar([computed(changed(s["bulk"][-1], 1.004))])},
    ),
    "a strained plane": (
        *("unmatched", "strained by +1.00 %"),
        lambda s: {"gb/OUTCAR": outcar(relaxed(changed(s["twin"][-1], (1.01, 1.01, 1))))},
    ),
    "a strained normal": (
        *("unmatched", "along the normal"),
        lambda s: {"gb/OUTCAR": outcar(relaxed(changed(s["twin"][-1], (1, 1, 1.02))))},
    ),
    "a slab": (
        *("unmatched", "it is a slab"),
        lambda s: {"gb/OUTCAR": outcar([computed(changed(s["twin"][-1], drop=1, vacuum=8))])},
    ),
    "a solute": (
        *("unmatched", "chemical potentials"),
        lambda s: {"gb/OUTCAR": extxyz([computed(alloyed(s["twin"][-1]))])},
    ),
    "two bulks that disagree": (
        *("unmatched", "remove one"),
        lambda s: {"bulk2/OUTCAR": outcar(s["bulk"]).replace("(sigma->0) = -3.70", "(sigma->0) = -3.71")},
    ),
    "a static run after it": ("repeated", "static/", lambda s: {"static/OUTCAR": vasprun(s["twin"][-1:])}),
}


@pytest.mark.parametrize("case", CASES)
def test_no_energy_is_given_where_the_subtraction_is_unsound(campaign, steps, case):
    status, reason, outputs = CASES[case]
    sound = {"gb/OUTCAR": outcar(steps["twin"]), "bulk/OUTCAR": outcar(steps["bulk"])}
    runs, _ = imported(campaign, sound | outputs(steps))
    assert runs["status"]["gb/OUTCAR"] == status and reason in runs["reason"]["gb/OUTCAR"]
    assert (
        (runs["status"] == "boundary").sum()
        == Path("imported/imported.csv").exists()
        == (status == "repeated")
    )


def test_a_dispersion_correction_and_the_forces_on_fixed_atoms_are_kept(tmp_path, steps):
    (tmp_path / "a.castep").write_text(castep(steps["tilt"], dispersion=0.1))
    (tmp_path / "OUTCAR").write_text(outcar(steps["tilt"]))
    fixed = steps["tilt"][0].copy()
    fixed.set_constraint(FixAtoms(range(len(fixed))))
    fixed.write(tmp_path / "POSCAR")
    first, second = read_runs(tmp_path)
    for run in (first, second):
        assert run.energy == pytest.approx(steps["tilt"][-1].get_potential_energy(), abs=1e-6)
        np.testing.assert_allclose(run.frames[0].get_forces(), steps["tilt"][0].get_forces(), atol=1e-6)


def test_a_potentials_energy_is_never_taken_for_dfts(campaign, fitted, steps):
    with pytest.raises(InputError, match=r"none of the 5 runs can be used.*lacks energy or forces"):
        campaign.invoke("import-dft", fitted.path / "cells")
    atoms = computed(steps["twin"][-1])
    atoms.info["REF_energy"], atoms.arrays["REF_forces"] = -1.5, atoms.get_forces()
    atoms.write("both.xyz")
    with pytest.raises(InputError, match="--prefix"):
        campaign.invoke("import-dft", "both.xyz")
    assert [run.energy for run in read_runs(Path("both.xyz"), "REF_")] == [-1.5]
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    ("name", "energy", "setting"),
    [
        ("vasp/OUTCAR_example_1", -68.23102426, ("ENCUT", "300")),
        ("vasp/vasprun_dfpt.xml", -6.74587304, ("pseudopotential of Na", "PAW_PBE Na 08Apr2002")),
        ("castep/md.castep", -1351.294716003, ("functional", "Local Density Approximation")),
    ],
)
def test_real_outputs_that_come_with_ase_are_read(name, energy, setting):
    (run,) = read_runs(ASE_FILES / name)
    assert run.energy == pytest.approx(energy, abs=1e-8) and setting in run.settings.items()


def test_cells_are_exported_at_dfts_lattice(fitted, tmp_path):
    fitted.invoke("export", tmp_path / "a", "--id", TWIN, "--state", "relaxed,bulk", "--lattice", "cu=3.7")
    twin, crystal = (
        ase.io.read(tmp_path / "a" / name) for name in pd.read_csv(tmp_path / "a/index.csv")["file"]
    )
    assert [twin.cell.lengths()[0], crystal.cell.lengths()[0]] == pytest.approx([3.7 / 2**0.5] * 2)
    assert twin.calc is None and twin.get_volume() / len(twin) == pytest.approx(3.7**3 / 4, rel=1e-3)
    for option, message in (
        ("Cu=2.56", "no lattice of fcc Cu"),
        ("Ni=3.5", "give the lattice"),
        ("3.6", "give dft"),
    ):
        with pytest.raises(InputError, match=message):
            fitted.invoke("export", tmp_path / "b", "--lattice", option)
    assert not (tmp_path / "b").exists()


def test_the_import_is_scored_and_what_was_trained_on_is_scored_apart(campaign, fitted, steps):
    outputs = {f"{TILT}/OUTCAR": steps["tilt"], "bulk/OUTCAR": steps["bulk"]}
    imported(campaign, {name: outcar(own) for name, own in outputs.items()})
    tuned = {"name": "tuned", "adapter": "emt", "trained_on": "imported/train.extxyz"}
    config = CONFIG | {"potentials": ["emt", tuned], "boundaries": ["gbdb", "imported/imported.csv"]}
    config |= {"select": {"ids": [TWIN, TILT, f"dft-{TILT}"]}, "tracks": ["energy", "separation"]}
    campaign.run_jobs(config, report=True)

    scores = campaign.table("scores.csv")
    gamma, wsep = (scores[scores["quantity"] == key] for key in ("gamma", "wsep"))
    rows = campaign.table("boundaries.csv").query("potential == 'emt'").set_index("gb_id")
    errors = (rows["g_zero"] - rows["dft_gb_energy"]).abs()
    assert errors[f"dft-{TILT}"] < 1e-3
    assert list(gamma["n"]) == [2, 1, 1, 0] and list(gamma["n_trained_on"]) == [0, 0, 1, 1]
    assert gamma["error"].iloc[2] == pytest.approx(errors[TWIN])
    assert list(gamma["error_trained_on"].iloc[2:]) == pytest.approx([errors[TILT], errors[f"dft-{TILT}"]])
    totals = campaign.table("per_potential_wsep.csv").query("gb == '__all__' and partition == '__all__'")
    assert list(totals["n_pairs"]) == list(wsep["n"]) == [2, 1]
    assert "tuned ‡¶" in campaign.invoke("table", "--quantity", "gamma")
    assert "it was trained on 1 more" in campaign.invoke("gate", "--max", "gamma=1")
    assert (
        "leave out the 1 boundary that it was trained on"
        in Path("results/store/leaderboard.json").read_text()
    )
    campaign.invoke("export", "next", "--worst", 3, "--potential", "tuned")
    assert list(pd.read_csv("next/index.csv")["id"]) == [TWIN]

    for given, message in ((TILT[:-1], f"did you mean '{TILT}'"), ("old/train.extxyz", "does not exist")):
        with pytest.raises(InputError, match=message):
            campaign.plan(CONFIG | {"potentials": [tuned | {"trained_on": given}]})
