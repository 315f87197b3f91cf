"""Outputs as the codes really leave them: restarted, constrained, magnetic, or spread over several files."""

import io
import re
from pathlib import Path

import ase.build
import ase.io
import numpy as np
import pandas as pd
import pytest
from ase.constraints import FixAtoms
from ase.data import chemical_symbols
from ase.geometry import find_mic

from grainbench.dft.finding import read_runs

from support.dft_outputs import (
    WRITERS,
    castep,
    computed,
    imported,
    outcar,
    pw,
    rows,
    vasprun,
)

ASE_FILES = Path(ase.__file__).parent / "test" / "testdata"


def read(folder, outputs):
    for name, text in outputs.items():
        (folder / name).write_text(text)
    return list(read_runs(folder))


def assert_same(frames, steps):
    for frame, step in zip(frames, steps, strict=True):
        assert find_mic(frame.positions - step.positions, step.cell)[1].max() < 1e-5
        for name in ("energy", "forces", "stress"):
            np.testing.assert_allclose(frame.calc.results[name], step.calc.results[name], atol=1e-6)


def gamma(boundary, crystal):
    excess = boundary.get_potential_energy() - len(boundary) * crystal.get_potential_energy() / len(crystal)
    return excess / (2 * boundary.cell.area(2)) * 16.02177


def gammas():
    return pd.read_csv("imported/imported.csv").set_index("run")["dft_gb_energy"]


def test_a_real_pw_run_that_prints_each_iterations_energy_gives_its_last(campaign):
    """pw.x 7.0 with iprint = 1, less its bands. The first energies would give 0.199."""
    campaign.invoke("import-dft", Path(__file__).with_name("pw-iprint"))
    assert list(gammas()) == pytest.approx([0.179], abs=5e-4)


def test_each_step_of_pw_gives_its_last_energy_forces_and_stress(tmp_path, steps):
    results = r"(?s)!    total energy.*?\(Ry/bohr\*\*3\)\n(?:[^\n]*\n){3}"
    text = re.sub(results, lambda found: found[0].replace("0.0", "0.3") + found[0], pw(steps["tilt"]))
    (run,) = read(tmp_path, {"pw.out": text})
    assert_same(run.frames, steps["tilt"])


def test_a_pw_run_at_gamma_alone_has_a_mesh(tmp_path, steps):
    notice = "     gamma-point specific algorithms are used\n"
    (run,) = read(tmp_path, {"pw.out": pw(steps["twin"]).replace("starts\n", "starts\n" + notice)})
    assert run.mesh == [1, 1, 1]


def test_pws_output_and_input_are_read_as_powershell_saves_them(tmp_path, steps):
    for name, text in {"pw.out": pw(steps["tilt"]), "pw.in": "K_POINTS automatic\n9 5 1 0 0 0\n"}.items():
        (tmp_path / name).write_text(text, encoding="utf-16", newline="\r\n")
    (run,) = read_runs(tmp_path)
    assert_same(run.frames, steps["tilt"])
    assert run.mesh == [9, 5, 1]


def test_a_restarted_castep_run_gives_the_steps_that_have_an_energy(tmp_path, steps):
    restart = re.sub(r"Final energy.*\n.*\n.*\n", "", castep(steps["tilt"]), count=1)
    (run,) = read(tmp_path, {"a.castep": castep(steps["tilt"][:1], converged=False) + restart})
    assert_same(run.frames, steps["tilt"][1:])


@pytest.mark.parametrize(("write", "energy"), [(pw, r"!.*\n"), (castep, r"(Final (free )?e|NB est).*\n")])
def test_a_later_run_without_an_energy_does_not_hide_the_one_before(tmp_path, steps, write, energy):
    bands = re.sub(energy, "", write(steps["tilt"][1:]))
    run, alone = read(tmp_path, {"a.out": write(steps["tilt"]) + bands, "b.out": bands})
    assert_same(run.frames, steps["tilt"])
    assert alone.status == "skipped"


def with_constraints(steps, fixed, has_last_forces=False):
    """CASTEP's text, with zeros for the first `fixed` atoms."""

    def block(found):
        lines = found[1].splitlines(keepends=True)
        zeros = [" ".join(["", *line.split()[:3], *["0.00000(cons'd)"] * 3, "*\n"]) for line in lines[:fixed]]
        whole = f" **** Unconstrained Forces ****\n{found[1]} *   *\n"
        is_last = "Forces" not in found.string[found.end() :]
        held = " **** Constrained Forces ****\n" + "".join(zeros + lines[fixed:])
        return whole * (has_last_forces and is_last) + held

    return re.sub(r" \*+ Forces \*+\n((?: \* Cu.*\n)+)", block, castep(steps))


def masked(steps, fixed):
    """As extxyz, from a script that asked ASE for the forces under a constraint."""
    stream = io.StringIO()
    for step in steps:
        atoms = step.copy()
        atoms.set_constraint(FixAtoms(range(fixed)))
        atoms.info, atoms.arrays["REF_forces"] = (
            {"REF_energy": step.get_potential_energy()},
            step.get_forces(),
        )
        atoms.arrays["REF_forces"][:fixed] = 0
        ase.io.write(stream, atoms, format="extxyz")
    return stream.getvalue()


@pytest.mark.parametrize(("write", "plain"), [(with_constraints, castep), (masked, lambda s: masked(s, 0))])
def test_zeros_for_fixed_atoms_are_not_trained_on(campaign, steps, write, plain):
    start = steps["tilt"][:1]
    outputs = {
        "gb": write(steps["tilt"][-1:] * 2, 4),
        "bulk": plain(steps["bulk"]),
        "held": write(start, len(start[0])),
    }
    runs, _ = imported(campaign, outputs)
    assert dict(runs["status"]) == {"bulk": "bulk", "gb": "boundary", "held": "unrelaxed"}
    assert "2 of its 2 steps" in runs["reason"]["gb"] and runs["training_file"]["gb"] == ""
    assert gammas()["gb"] == pytest.approx(gamma(steps["tilt"][-1], steps["bulk"][-1]), abs=1e-5)
    assert {frame.info["run"] for frame in ase.io.read("imported/train.extxyz", ":")} == {"bulk"}


def test_castep_gives_its_unconstrained_forces_and_no_constrained_stress(tmp_path, steps):
    text = with_constraints(steps["tilt"], 4, has_last_forces=True)
    (run,) = read(tmp_path, {"a.castep": text.replace("* Stress", "* Constrained Symmetrised Stress", 1)})
    assert not {"forces", "stress"} & set(run.frames[0].calc.results)
    assert_same(run.frames[1:], steps["tilt"][1:])


def with_keys(step, energy, forces, virial):
    atoms = step.copy()
    tensor = -step.get_volume() * step.get_stress(voigt=False)
    atoms.info = {
        energy: step.get_potential_energy(),
        virial: tensor if virial == "virial" else tensor.ravel(),
    }
    atoms.arrays[forces] = step.get_forces()
    return atoms


@pytest.mark.parametrize(
    "keys",
    [
        ("energy", "force", "virial"),
        ("dft_energy", "dft_force", "dft_virial"),
        ("REF_energy", "REF_forces", "REF_virials"),
        ("energy_DFT", "forces_DFT", "virial_DFT"),
    ],
)
def test_extxyz_is_read_under_each_fitting_codes_keys(tmp_path, steps, keys):
    with_keys(steps["tilt"][0], *keys).write(tmp_path / "a.xyz")
    (run,) = read_runs(tmp_path)
    assert_same(run.frames, steps["tilt"][:1])


def test_extxyz_values_that_contradict_each_other_are_not_taken(tmp_path, steps):
    atoms = with_keys(steps["tilt"][0], "energy", "force", "virial")
    atoms.info["stress"] = steps["tilt"][0].get_stress(voigt=False) * 160.2  # GPa
    atoms.write(tmp_path / "a.xyz")
    atoms.arrays["forces"] = 0.9 * atoms.arrays["force"]
    atoms.write(tmp_path / "b.xyz")
    run, refused = read_runs(tmp_path)
    assert run.result("stress") is None and "`force` and `forces` differ" in refused.reason


def shifted(atoms, by):
    """With `by` eV more for each atom, as another k-point mesh may give."""
    atoms = computed(atoms)
    atoms.calc.results["energy"] += by * len(atoms)
    return atoms


def crystal_in_cell_of(twin, height):
    """fcc, in the twin's plane cell, with `height` layers."""
    atoms = twin[[0] * height]
    first, second = twin.cell[:2]
    shift = (first + second * np.sign(first @ second)) / 3
    spacing = np.linalg.norm(first) * (2 / 3) ** 0.5
    atoms.cell[2] = 0, 0, height * spacing
    atoms.positions = np.outer(range(height), shift + np.array([0, 0, spacing]))
    atoms.wrap()
    return atoms


@pytest.mark.parametrize(("offset", "share"), [(0.0004, 1), (0.002, 1), (0.002, 0.5)])
def test_a_boundary_refers_to_the_bulk_run_in_its_own_cell(campaign, steps, offset, share):
    twin, tilt, crystal = steps["twin"][-1], steps["tilt"][-1], steps["bulk"][-1]
    own = shifted(crystal_in_cell_of(twin, 3 * int(len(twin) * share / 3)), offset)
    cubic = computed(ase.build.make_supercell(crystal, [[-1, 1, 1], [1, -1, 1], [1, 1, -1]]))
    cells = {"a/twin": shifted(twin, offset), "a/tilt": tilt, "a/cubic": cubic, "b/layers": own}
    imported(campaign, {name: outcar([atoms]) for name, atoms in cells.items()})
    expected = {"a/twin": gamma(twin, crystal), "a/tilt": gamma(tilt, crystal)}
    assert dict(gammas()) == pytest.approx(expected, abs=2e-4)


def magnetic(file, steps, moments):
    """The output of a spin-polarised run, whose atoms take these moments in turn."""
    sites = np.resize(moments, len(steps[0])).astype(float)
    net, absolute = sites.sum(), np.abs(sites).sum()
    if file == "dft.xyz":
        steps = [computed(step) for step in steps]
        steps[-1].calc.results["magmoms"] = sites
    up, down = (
        f'<set><set comment="kpoint 1"><r>0 {100 + sign * net / 2}</r></set></set>' for sign in (1, -1)
    )
    table = rows(sites[:, None], "  {i}  0.000 0.000 {}")
    mark, lines = {
        "OUTCAR": (
            " reached required",
            " number of electron  99.0 magnetization  9.0\n"
            f" number of electron  99.0 magnetization {net:.7f}\n"
            f" magnetization (x)\n \n# of ion  s  p  tot\n-------\n{table}\n-------\n",
        ),
        "vasprun.xml": ("</calculation>", f"<eigenvalues><array><set>{up}{down}</set></array></eigenvalues>"),
        "pw.out": (
            "   JOB DONE",
            f" total magnetization = {net:.2f} Bohr mag/cell\n"
            f" absolute magnetization = {absolute:.2f} Bohr mag/cell\n",
        ),
        "cell.castep": (
            "Finalisation",
            f"Integrated Spin Density  = {net:.6E} hbar/2\n"
            f"Integrated |Spin Density| = {absolute:.6E} hbar/2\n",
        ),
        "dft.xyz": ("", ""),
    }[file]
    points = (
        '<varray name="kpointlist"><v>0 0 0</v></varray><varray name="weights"><v>1</v></varray></kpoints>'
    )
    return WRITERS[file](steps).replace(mark, lines + mark).replace("</kpoints>", points)


@pytest.mark.parametrize("file", WRITERS)
def test_a_bulk_run_that_lost_its_moment_is_not_subtracted(campaign, steps, file):
    outputs = {"gb": magnetic(file, steps["twin"], 2.3), "bulk": magnetic(file, steps["bulk"], 0)}
    runs, _ = imported(campaign, outputs)
    assert runs["status"]["gb"] == "unmatched" and list(runs["moment_per_atom"]) == [0, 2.3]
    assert "the net moment is 2.30 μB per atom, and the bulk's 0.00" in runs["reason"]["gb"]


@pytest.mark.parametrize("file", ["OUTCAR", "pw.out", "cell.castep", "dft.xyz"])
def test_an_antiferromagnet_is_told_from_no_magnet_and_a_flipped_ferromagnet_is_the_same(
    campaign, steps, file
):
    outputs = {
        "afm": magnetic(file, steps["twin"][-1:], [1, -1]),
        "fm": magnetic(file, steps["tilt"][-1:], 2.4),
        "none": magnetic(file, steps["bulk"], 0),
        "down": magnetic(file, steps["bulk"], -2.2),
    }
    runs, _ = imported(campaign, outputs)
    assert dict(runs["status"]) == {"afm": "unmatched", "down": "bulk", "fm": "boundary", "none": "unmatched"}
    assert "against none, the magnetic states differ: the absolute moment is 1.00" in runs["reason"]["afm"]


def test_a_real_outcar_gives_its_last_moment():
    (run,) = read_runs(ASE_FILES / "vasp/OUTCAR_example_1")
    assert run.moment.net == pytest.approx(
        ase.io.read(ASE_FILES / "vasp/OUTCAR_example_1").get_magnetic_moment()
    )


def without_mesh(steps, **options):
    return re.sub(r" generate k-points.*\n", "", outcar(steps, **options))


@pytest.mark.parametrize("file", ["vasprun.xml", "vasprun.xml.gz", "KPOINTS"])
def test_a_mesh_that_outcar_omits_is_checked_from_the_file_beside_it(campaign, steps, file):
    text = "mesh\n0\nGamma\n 3 3 1\n 0 0 0\n" if file == "KPOINTS" else vasprun(steps["twin"], spacing=0.9)
    outputs = {
        "gb/OUTCAR": without_mesh(steps["twin"]),
        f"gb/{file}": text,
        "bulk/OUTCAR": outcar(steps["bulk"]),
    }
    runs, _ = imported(campaign, outputs)
    assert len(runs) == 2 and "k-points are" in runs["reason"]["gb/OUTCAR"]


def test_another_runs_vasprun_gives_no_mesh_and_the_lack_is_stated(campaign, steps):
    outputs = {
        "gb/OUTCAR": without_mesh(steps["twin"]),
        "gb/vasprun.xml": vasprun(steps["tilt"], spacing=0.9),
    }
    runs, _ = imported(campaign, outputs | {"bulk/OUTCAR": outcar(steps["bulk"])})
    assert runs["status"]["gb/OUTCAR"] == "boundary" and "no k-point mesh" in runs["reason"]["gb/OUTCAR"]


DAMAGE = {
    "a step without positions": lambda text: re.sub(r" POSITION.*\n", "", text, count=1),
    "an overflow": lambda text: text.replace("TOTEN  = -", "TOTEN  = *"),
    "a cut copy": lambda text: text[:2000],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_sound_vasprun_stands_in_for_its_outcar(tmp_path, steps, damage):
    outputs = {"OUTCAR": DAMAGE[damage](outcar(steps["tilt"])), "vasprun.xml": vasprun(steps["tilt"])}
    run = read(tmp_path, outputs)[-1]
    assert run.name == "vasprun.xml"
    for frame, step in zip(run.frames, steps["tilt"], strict=True):
        np.testing.assert_allclose(frame.get_forces(), step.get_forces(), atol=1e-6)
        assert frame.get_potential_energy() == pytest.approx(step.get_potential_energy())


def test_an_outcar_alone_gives_its_whole_steps_and_one_that_did_not_converge_has_the_last_word(
    tmp_path, steps
):
    outputs = {
        "OUTCAR.1": DAMAGE["a step without positions"](outcar(steps["tilt"])),
        "OUTCAR.2": outcar(steps["tilt"]).replace("reached required accuracy", ""),
        "vasprun.xml.2": vasprun(steps["tilt"]),
    }
    run, stopped = read(tmp_path, outputs)
    assert_same(run.frames, steps["tilt"][1:])
    assert stopped.status == "unconverged"


def many_species(step, counts, printed):
    symbols = chemical_symbols[22 : 22 + len(counts)]
    titles = "".join(f" POTCAR:    PAW_PBE {symbol} 22Jun2005\n" for symbol in symbols)
    text = outcar([step]).replace(" POTCAR:    PAW_PBE Cu 22Jun2005\n", titles)
    text = re.sub(r"ions per type.*", f"NIONS = {sum(counts)}\n   ions per type =            {printed}", text)
    return text, list(np.repeat(symbols, counts))


@pytest.mark.parametrize("way", ["second line", "POSCAR", "eleven"])
def test_an_outcar_of_over_ten_species_is_read(tmp_path, steps, way):
    step = steps["tilt"][0]
    counts = [1] * 10 + ([len(step) - 10] if way == "eleven" else [2, len(step) - 12])
    text, symbols = many_species(step, counts, "   1" * 10 + f"\n   2{counts[-1]:4}" * (way == "second line"))
    if way == "POSCAR":
        (entry,) = read(tmp_path, {"OUTCAR": text})
        assert "10 of its 12 species; put the run's vasprun.xml" in entry.reason
        ase.Atoms(symbols, step.positions, cell=step.cell).write(tmp_path / "POSCAR")
    (run,) = read(tmp_path, {"OUTCAR": text})
    assert list(run.final.symbols) == symbols
    assert_same(run.frames, [step])


def test_counts_of_atoms_that_run_together_are_parted(tmp_path, steps):
    step = computed(steps["bulk"][-1] * (10, 10, 11))
    text, symbols = many_species(step, [100, 1000], " 1001000")
    (run,) = read(tmp_path, {"OUTCAR": text})
    assert list(run.final.symbols) == symbols
