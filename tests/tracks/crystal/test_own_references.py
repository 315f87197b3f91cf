"""A user's table of references."""

from pathlib import Path

import pytest

from grainbench.core.boundary import Parent
from grainbench.core.errors import InputError
from grainbench.tracks.crystal.own_references import read_references

PARENTS = [Parent("Cu", "fcc", 3.6, None), Parent("La", "dhcp", 3.8, 12.1)]
PARENTS += [Parent("Fe", "bcc", 2.8, None), Parent("Fe", "fcc", 3.5, None)]


def read(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
    return read_references(tmp_path / "mine.csv", PARENTS)


@pytest.mark.parametrize(
    "text",
    [
        "element,quantity,value\nCu,stacking_fault,0.041\nCu,surface_310,1.5",
        "My DFT\n\nElement;Quantity;Reference\ncopper;Stacking fault;0,041\n;;\nCU;Surface (0 -1 3);1,5",
        "element,quantity,value,unit\nCu,stacking_fault,41,mJ/m²\nCu,surface_013,1.5,\nCu,c11,,GPa",
        "element,quantity,value\n-,-,mJ m-2\nCu,stacking_fault,41\nCu,surface {130},1500\nW,surface_110,400",
        "element,family,quantity,value\nCu,FCC,stacking_fault,.041\nCu,,surface_310,1.5\nCu,,e_fcc,0"
        "\nCu,bcc,c11,90",
        "element,quantity,value,Units\nCu,stacking_fault,0.00255901872,eV/Å²\nCu,surface_310,1.5,",
        "element,quantity,value（mJ/m²）,lattice\nCu,stacking_fault,41,fcc\nCu,surface_310,1500,"
        "\nCu,surface_110,9,bcc",
        "element,quantity,Reference in mJ/m2\nCu,stacking_fault,41\nCu,surface_310,1500",
    ],
)
def test_each_spelling_gives_the_same(tmp_path, text):
    assert read(tmp_path, text) == {"Cu_fcc": pytest.approx({"stacking_fault": 0.041, "surface_310": 1.5})}


def test_a_family_tells_crystals_apart(tmp_path):
    text = "element,family,quantity,value\nFe,fcc,c11,300\nLa,hcp,c33,55\nLa,,surface_001,0.7"
    assert read(tmp_path, text) == {"Fe_fcc": {"c11": 300}, "La_dhcp": {"c33": 55, "surface_0001": 0.7}}


def test_two_columns_must_name_one_crystal(tmp_path):
    header = "element,family,prototype,quantity,value\n"
    assert read(tmp_path, header + "La,hcp,dhcp,c33,55") == {"La_dhcp": {"c33": 55}}
    with pytest.raises(InputError, match="bcc and fcc are different crystals of Fe"):
        read(tmp_path, header + "Fe,bcc,fcc,c11,240")


@pytest.mark.parametrize(
    ("typed", "name"), [("10-10", "1100"), ("11-20", "2110"), ("1 0 -1 1", "1101"), ("110", "2110")]
)
def test_a_hexagonal_surface_reads_back_under_its_own_name(tmp_path, typed, name):
    for spelling in (typed, name):
        found = read(tmp_path, f"element,quantity,value\nLa,surface_{spelling},0.7")
        assert found == {"La_dhcp": {f"surface_{name}": 0.7}}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Cu,stacking_fault,41,", "too large to be true"),
        ("Cu,e_hcp,7.5,", "too large to be true"),
        ("Cu,vacancy,1.1,GPa", "cannot be read in the unit 'GPa'"),
        ("W,vacancy_energy,3.1,", "did you mean 'vacancy'"),
        ("Cu,c33,170,", "not measured in fcc Cu"),
        ("Cu,e_fcc,-2.7,", "must be 0"),
        ("Cu,c11,171,", "an earlier row gives another c11"),
        ("Fe,c11,240,", "several crystals of Fe"),
        ("Xx,c11,240,", "unknown element"),
        ("Cu,c12,high,", "not a number"),
        ("Cu,surface_11,1.2,", "not 3 indices"),
        ("La,surface_1110,1.2,", "is no plane"),
        ("Cu,vacancy,-1,", "must be above 0"),
        ("Cu,surface_top,1.2,", "not 3 indices"),
    ],
)
def test_a_bad_row_is_refused_with_its_cause(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"mine.csv, row 3: .*{cause}"):
        read(tmp_path, f"element,quantity,value,unit\nCu,c11,170,\n{row}")


def test_a_header_and_a_row_of_units_must_agree(tmp_path):
    with pytest.raises(InputError, match="another unit in the row under it"):
        read(tmp_path, "element,quantity,value (eV)\n-,-,meV\nCu,vacancy,1.1")


def test_two_columns_of_numbers_are_refused(tmp_path):
    with pytest.raises(InputError, match="not both"):
        read(tmp_path, "element,quantity,value,reference\nCu,c11,170,171")


def test_own_references_are_scored_replace_shipped_ones_and_compute_nothing(campaign):
    config = {"potentials": [campaign.scripted("x")], "select": {"elements": "Cu"}, "tracks": "crystal"}
    campaign.run_jobs(config)
    assert campaign.take_calls() and len(campaign.table("warnings.csv")) == 1
    rows = ["Cu,c11,170", "Cu,c44,80", "Cu,vacancy,1.1", "Cu,e_hcp,-0.001", "Cu,surface_111,1.3"]
    Path("mine.csv").write_text("\n".join(["element,quantity,value", *rows]))
    campaign.run_jobs(config | {"crystal_references": "mine.csv"}, report=True)
    assert not campaign.take_calls() and campaign.table("warnings.csv").empty
    assert "WARNING" not in campaign.invoke("check", "--config", campaign.config)
    found, scores = (campaign.table(name).set_index("quantity") for name in ("crystal.csv", "scores.csv"))
    errors = (found["value"][["c11", "c44"]] - [170, 80]).abs()
    assert scores.loc["elastic_constant", ["n", "error"]].tolist() == pytest.approx([2, errors.mean()])
    assert scores.loc["vacancy", "error"] == pytest.approx(abs(found.loc["vacancy", "value"] - 1.1))
    assert "no boundary of this campaign is cleaved" in found.loc["surface_111", "reason"]
