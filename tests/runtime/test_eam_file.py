"""EAM files in every form that LAMMPS reads, against the functions that they tabulate and against LAMMPS."""

import numpy as np
import pytest
from ase.build import bulk
from matscipy.calculators.eam import read_eam

from grainbench.core.potential import ModelSpec
from grainbench.runtime.adapters.eam_file import read_tables
from grainbench.runtime.model import load_model

from support.in_lammps import in_lammps, numbers

STYLES = {"eam": "x.eam", "eam/alloy": "x.eam.alloy", "eam/fs": "x.eam.fs"}
CUTOFF, N_DENSITIES, N_DISTANCES = 4.8, 203, 241  # so that five to a line leaves a short last line
RHO, R = np.linspace(0, 8, N_DENSITIES), np.linspace(0, CUTOFF, N_DISTANCES)
TAPER = (1 - R / CUTOFF) ** 3


def written(style, element="29 63.5 3.6 fcc", title="title", grid="", cutoff=CUTOFF, first=None, **layout):
    """Cu, and then Ni where the style allows. No two tables are alike."""

    def table(values, start=None):
        words = [f"{value:.12e}" for value in values]
        words[0] = start or words[0]
        width = layout.get("width", 5)
        lines = (" ".join(words[index : index + width]) for index in range(0, len(words), width))
        return layout.get("between", "\n").join(lines) + layout.get("after", "\n")

    def radial(scale):
        return table(scale * TAPER + layout.get("floor", 0), first)

    grids = f"{N_DENSITIES} {RHO[1]} {N_DISTANCES} {R[1]} {cutoff} {grid}\n"
    embedding = [f"{element}\n", table(0.1 * RHO**2 - RHO), f"{element}\n", table(0.2 * RHO**2 - RHO)]
    if style == "eam":
        return f"{title}\n{element}\n{grids}{embedding[1]}{radial(1.5)}{radial(2)}"
    densities = (
        [radial(2), radial(3)] if style == "eam/alloy" else [radial(s) + radial(s + 0.4) for s in (2, 3)]
    )
    body = [*embedding[:2], densities[0], *embedding[2:], densities[1], radial(5), radial(6), radial(8)]
    return f"{title}\n\n# third\n2 Cu Ni\n{grids}{''.join(body)}"


# Each of these is the plain file's potential.
SAME = {
    "plain": written,
    "no lattice word": lambda style: written(style, element="29 63.5 3.6"),
    "no lattice constant": lambda style: written(style, element="29 63.5"),
    "no mass": lambda style: written(style, element="29 0.0"),
    "more words": lambda style: written(style, element="29 63.5 3.6 fcc 1 copper", grid="units metal"),
    "a sixth number": lambda style: written(style, grid="0"),
    "records over several lines": lambda style: written(style, element="29\n63.5").replace(" 241 ", "\n241 "),
    "Latin-1": lambda style: written(style, title="Ångström\x85", between=" # é\n").encode("latin-1"),
    "pasted text": lambda style: written(style, between="\u200b\n").replace(" -", " −"),
    "CRLF and blank lines": lambda style: written(style, between="\n\n").replace("\n", "\r\n"),
    "padded last lines": lambda style: written(style, after=" 7 7 end\n"),
    "six to a line": lambda style: written(style, width=6).replace("e+", "E+"),
    "zeros to spare": lambda style: written(style) + "0.0\n" * 2 * N_DISTANCES,
    "a footer": lambda style: written(style) + "0 0 0\nFitted in 2003\n\x1a",
    **{
        f"{word} at zero": lambda style, word=word: written(style, first=word)
        for word in ("INF", "-inf", "NAN", "-nan(ind)", "1e150", "0x1p3")
    },
}
OTHER = {
    "real units": lambda style: written(style, title="DATE: 2020-01-01 UNITS: real"),
    "a cutoff beyond the tables": lambda style: written(style, cutoff=5.6, floor=0.01),
    "a density below zero": lambda style: written(style, floor=-0.3),
    "a density above the table": lambda style: written(style, floor=0.4),
}


def saved(folder, name, text):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def cell(style):
    atoms = bulk("Cu", a=3.6, cubic=True)
    atoms.rattle(0.1, seed=1)
    atoms.symbols[1] = "Cu" if style == "eam" else "Ni"
    return atoms


def answers(path, style):
    return numbers(cell(style), load_model(ModelSpec("eam", path=str(path))).calculator)


def test_lammps_reads_the_same_numbers(tmp_path):
    forms = SAME | OTHER
    cases = [(name, style) for name in forms for style in STYLES]
    paths = [
        saved(tmp_path, f"{i}{STYLES[style]}", forms[name](style)) for i, (name, style) in enumerate(cases)
    ]
    requests = [(style, path, [cell(style)]) for path, (_, style) in zip(paths, cases, strict=True)]
    found = [only for (only,) in in_lammps(requests, tmp_path)]
    for (name, style), path, expected in zip(cases, paths, found, strict=True):
        assert answers(path, style) == pytest.approx(expected, abs=1e-9), (name, style)
        if name in SAME:
            assert expected == pytest.approx(found[cases.index(("plain", style))], abs=1e-9), (name, style)


@pytest.mark.parametrize("style", STYLES)
def test_forms_that_only_other_codes_read_and_any_name(tmp_path, style):
    expected = answers(saved(tmp_path, STYLES[style], written(style)), style)
    run_on = written(style, after=" ").replace(" 29 63.5", "\n29 63.5")
    old_mac = written(style, "29 63.5").replace("\n", "\r")
    for text in (written(style), run_on, old_mac, written(style, "29 0 0 none")):
        for name in (*STYLES.values(), "x.txt"):
            assert answers(saved(tmp_path, name, text), style) == expected


def test_a_symbol_that_repeats_means_its_first_tables(tmp_path):
    text = written("eam/alloy")
    expected = answers(saved(tmp_path, "x", text), "eam")
    assert answers(saved(tmp_path, "x", text.replace("Cu Ni", "Cu Cu")), "eam") == expected


def test_no_energy_is_made_up_where_the_table_has_none(tmp_path):
    path = saved(tmp_path, "x", written("eam/alloy", first="INF"))
    atoms = bulk("Cu", a=3.6, cubic=True)
    atoms.positions[1] = [R[1] / 2, 0, 0]
    assert np.isnan(load_model(ModelSpec("eam", path=str(path))).energies([atoms])).all()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("form", ["plain", "no lattice word"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, style, form):
    lines = SAME[form](style).splitlines(keepends=True)
    for kept in (*range(8), *range(8, len(lines), 23), len(lines) - 1):
        with pytest.raises(ValueError, match="it ends early"):
            answers(saved(tmp_path, STYLES[style], "".join(lines[:kept])), style)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (written("eam/alloy") + "0.1\n" * 6 * N_DISTANCES, "an ADP file"),
        (written("eam/alloy") + "# h(x)\n2 1.0 -1.1 2.9\n", "eam/cd form"),
        (written("eam/fs", grid="4.0"), "eam/he form"),
        (written("eam/alloy", title="UNITS: si"), "si units"),
        (written("eam/alloy", first="1.0D+00"), r"'1.0D\+00' stands where a number should"),
        (written("eam/alloy").replace("2 Cu Ni", "3 Cu Ni"), "line of symbols"),
        (written("eam/alloy", cutoff=0), "describes no table"),
    ],
    ids=lambda given: given[:12].strip(),
)
def test_a_file_of_another_kind_is_refused(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        answers(saved(tmp_path, "x", text), "eam/alloy")


@pytest.mark.parametrize(
    ("name", "kind"), [("Cu_u3.eam", "eam"), ("CuNi.eam.alloy", "eam/alloy"), ("NiAlH_jea.eam.fs", "eam/fs")]
)
def test_published_tables_are_matscipys_to_the_last_bit(eam_file, name, kind):
    ours, theirs = read_tables(eam_file(name)), read_eam(str(eam_file(name)), kind=kind)[2:]
    for table, expected in zip((ours.embedding, ours.density, ours.pair), theirs, strict=True):
        assert np.array_equal(table, np.array(expected)[..., : -1 if kind == "eam" else None])
