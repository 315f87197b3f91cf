"""Parameters that are known to be another element's are refused at planning, and no others."""

import pytest

from grainbench.core.config import PotentialEntry
from grainbench.core.errors import InputError
from grainbench.potentials.resolve import resolve_potentials

LIBRARY = {
    "AlS": "13 26.9815",
    "CuS": "29 63.54",
    "first": "13 1.0",  # a number alone
    "second": "1 63.55",  # a mass alone
    "rounded": "1 59",  # cobalt's mass is nearer than nickel's
    "Mo2": "1 89.96",  # both are wrong, as in a published library
    "Cu9": "13 26.98",  # both contradict the spelling
    "Fe": "29 63.55",
    "B": "13 26.98",
    "blank": "1 1.0",
}


@pytest.fixture
def plan(tmp_path):
    entries = [*LIBRARY.items(), ("CuS", "13 26.98")]
    library = "".join(
        f"'{label}' 'fcc' 12. {stated}\n{'1.5 ' * 8}\n{'0 ' * 6}\n" for label, stated in entries
    )
    (tmp_path / "library").write_text(f"# elt lat z ielement atwt\n{library}")
    for name, densities in (("setfl", 1), ("fs", 2)):
        tables = "26 55.8 0\n1\n" + "26 55.8 2\n" * densities
        (tmp_path / name).write_text(
            f"\nå\n\n2 one two\n4 1 3 1 2\n13 26.98\n{tables}29 63.55 4 fcc\n{tables}"
        )
    (tmp_path / "al file").write_text("comment\n13 26.98 4.05 fcc\n")
    (tmp_path / "cu").write_text("comment\n1 63.55 3.6 fcc\n")
    (tmp_path / "other").write_text("anything")
    (tmp_path / "script").write_text("include script\npair_style meam\npair_coeff * * library &\n NULL AlS\n")

    def plan(elements, style, coefficients, **more):
        kwargs = {"pair_style": style, "pair_coeff": coefficients, **more}
        entry = PotentialEntry(name="mine", adapter="lammps", elements=elements.split(), kwargs=kwargs)
        return resolve_potentials([entry], tmp_path)[0]

    return plan


@pytest.mark.parametrize(
    ("right", "wrong", "style", "coefficients"),
    [
        ("Al Cu", "Cu Al", "meam", "* * library AlS CuS other AlS CuS"),
        ("Cu Al", "Al Cu", "meam", "* * library AlS CuS other CuS AlS # Al Cu"),
        ("Cu", "Al", "meam", "* * library CuS NULL CuS"),
        ("Al", "Ni", "meam/c", "* * library first NULL first"),
        ("Cu", "H", "meam", "* * library second NULL second"),
        ("Ni", "Cu", "meam", "* * library rounded NULL rounded"),
        ("Mo", "W", "meam", "* * library Mo2 NULL Mo2"),
        ("Al", "Cu", "meam", "* * library Cu9 NULL Cu9"),
        ("Fe", "Cu", "meam", "* * library Fe NULL Fe"),
        ("Al", "Cu", "meam", "* * library B NULL B"),
        ("Al Cu", "Al Fe", "eam/alloy/opt", "* * setfl one two"),
        ("Al Cu", "Al Fe", "eam/fs", "* * fs one two"),
        ("Al Cu", "Al Ni", "eam", ["1 1 'al file'", "2* 2* cu"]),
        ("Al", "Cu", "eam", '* * "al file"'),
        ("Ni Cu", "Cu Ni", "hybrid meam zero 5", ["* * meam library second NULL NULL second", "1 * zero"]),
        ("Si C", "C Si", "tersoff", "* * other Si(B) C"),
        ("W", "Ta", "snap", "* * other other W"),
        ("W Cu", "Cu W", "snap", "* * other other W_1 CU"),
        ("Cu Al", "Al Cu", "quip", '* * other "" 29 13'),
    ],
)
def test_another_elements_parameters_are_refused(plan, right, wrong, style, coefficients):
    assert plan(right, style, coefficients).spec.elements == right.split()
    with pytest.raises(InputError, match="which are for"):
        plan(wrong, style, coefficients)


def test_lines_in_commands_and_their_scripts_are_checked_too(plan):
    with pytest.raises(InputError, match="gives Cu the parameters 'AlS', which are for Al"):
        plan("Cu", "zero 5", "* *", commands=["include script"])


@pytest.mark.parametrize(
    ("elements", "style", "coefficients"),
    [
        ("Cu", "meam", "* * library blank NULL blank"),
        ("Cu", "meam", "* * other unknown NULL unknown"),
        ("Cu Co", "sw", "* * other Copper Cobalt"),
        ("Fe C", "sw", "* * other BCC solute"),
        ("Cu", "table linear 100", "* * other Al_like"),
        ("Cu Al", "morse 6", "* * 0.3 13 29"),
        ("Cu", "eam/alloy", "* * other ${label}"),
    ],
)
def test_what_cannot_be_known_is_accepted(plan, elements, style, coefficients):
    assert plan(elements, style, coefficients).spec.elements == elements.split()
