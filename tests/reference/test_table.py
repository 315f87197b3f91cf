"""Every spelling that a table may use, and every refusal, in CSV and in Excel."""

import csv
import datetime
import time
from pathlib import Path

import pytest
from openpyxl import Workbook

from grainbench import make_boundary
from grainbench.core.errors import InputError
from grainbench.reference.datasets.gbdb import reference_boundaries
from grainbench.reference.tables.boundaries import MAX_ROWS, read_boundaries

CLEAN = {"element": "Cu", "family": "fcc", "sigma": 9, "rotation_axis": "1 1 0", "gb_plane": "1 -1 4"}
SIGMA5 = {"sigma": 5, "rotation_axis": "0 0 1", "gb_plane": "3 1 0"}
BASAL = {"element": "Zr", "family": "hcp", "sigma": 7, "rotation_axis": "0 0 0 1", "gb_plane": "0 0 0 1"}


@pytest.fixture(params=["csv", "xlsx"])
def save(request, tmp_path):
    def write(*changes, above=(), between=()):
        rows = [CLEAN | change for change in changes]
        header = list(dict.fromkeys(column for row in rows for column in row))
        lines = [*above, header]
        for row in rows:
            lines += [[row.get(column) for column in header], *between]
        path = tmp_path / f"my table.{request.param}"
        if request.param == "csv":
            with path.open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream).writerows(lines)
        else:
            workbook = Workbook()
            for line in lines:
                workbook.active.append(line)
            workbook.save(path)
        return path

    return write


def read(path):
    return list(read_boundaries(path, reference_boundaries()))


def test_a_clean_row(save):
    (boundary,) = read(save({"dft_gb_energy": 0.7, "dft_excess_volume": 0.2, "dft_wsep_jm2": 2.3}))
    assert boundary.row() == {
        "gb_id": "Cu_fcc_S9_tilt_110_1m14",
        "material_id": None,
        "element": "Cu",
        "family": "fcc",
        "prototype": "fcc",
        "sigma": 9,
        "type": "tilt",
        "rotation_axis": "1 1 0",
        "rotation_angle": pytest.approx(38.94244126898138),  # arccos(7/9)
        "gb_plane": "1 -1 4",
        "join_plane": "-1 1 4",
        "dft_gb_energy": 0.7,
        "dft_wsep_jm2": 2.3,
        "dft_excess_volume": 0.2,
        "ev_quality": "reference",
    }


SPELLINGS = [
    *(({}, {"sigma": text}) for text in ("Σ9", "S9", "s9", "9", "σ 9", "Sigma9", "9.0", 9.0)),
    *(({}, {"rotation_axis": text}) for text in ("[110]", "1,1,0", "[1, 1, 0]", "<110>", 110, "2 2 0")),
    *(({}, {"gb_plane": text}) for text in ("(1-14)", "1-14", "(1−14)", "1 –1 4", "{1,-1,4}", "(11̄4)")),
    *(({}, {"rotation_angle": text}) for text in (38.94, 38.9, 39, "38.94°")),
    ({}, {"element": "CU", "family": "FCC", "type": "Tilt"}),
    ({}, {"element": " copper "}),
    ({}, {"join_plane": "114"}),
    (SIGMA5, {"rotation_axis": 1}),
    (SIGMA5, {"rotation_axis": "001", "gb_plane": 310}),
    (SIGMA5 | {"rotation_axis": "1 0 0", "gb_plane": "0 1 3"}, {"gb_plane": 13}),
    (SIGMA5 | {"rotation_axis": "0 1 0", "gb_plane": "0 1 0"}, {"rotation_axis": 10, "gb_plane": 10}),
    # Excel takes (111) for an accountant's negative, and -1 1 1 would be neither tilt nor twist.
    ({"sigma": 7, "rotation_axis": "1 1 1", "gb_plane": "1 1 1"}, {"gb_plane": -111}),
    ({"sigma": 51, "gb_plane": "1 -1 10"}, {"gb_plane": "(1-110)"}),
    *((BASAL, {"rotation_axis": text, "gb_plane": text}) for text in ("[0001]", "0 0 1", 1)),
]


@pytest.mark.parametrize(("base", "spelling"), SPELLINGS, ids=str)
def test_spellings_give_the_clean_result(save, base, spelling):
    assert read(save(base | spelling)) == read(save(base))


@pytest.mark.parametrize(
    ("header", "value", "field", "expected"),
    [
        ("dft_gb_energy (mJ/m²)", 687, "dft_gb_energy", 0.687),
        ("DFT GB Energy [mJ m^-2]", 687, "dft_gb_energy", 0.687),
        ("dft_gb_energy_mjm2", 687, "dft_gb_energy", 0.687),
        ("dft_gb_energy in mJ/m2", 687, "dft_gb_energy", 0.687),
        ("dft_gb_energy (J/m²)", "−0.012", "dft_gb_energy", -0.012),
        ("dft_wsep_jm2 (mJ/m²)", 2246, "dft_wsep_jm2", 2.246),
        ("dft_wsep_mJ/m²", 2246, "dft_wsep_jm2", 2.246),
        ("dft_excess_volume (Å)", "0,16", "dft_excess_volume", 0.16),
        ("dft_excess_volume (nm)", 0.016, "dft_excess_volume", 0.16),
        ("Angle (deg)", 141, "rotation_angle", -141.05755873),
        ("GB_ID", "007", "gb_id", "007"),
    ],
)
def test_headers_in_any_case_and_with_units(save, header, value, field, expected):
    assert getattr(read(save({header: value}))[0], field) == pytest.approx(expected)


def test_a_title_and_empty_rows(save):
    untidy = read(save({}, SIGMA5, above=[["Copper boundaries, PBE"], []], between=[[], [None] * 5]))
    assert untidy == read(save({}, SIGMA5))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_semicolons_decimal_commas_and_a_byte_order_mark(save, tmp_path, encoding):
    text = "ELEMENT;Family;Σ;Rotation Axis;GB plane;rotation_angle;dft_gb_energy\r\ncu;FCC;Σ9;1,1,0;1,-1,4;38,9;0,687\r\n"  # noqa: E501
    (tmp_path / "european.csv").write_text(text, encoding=encoding, newline="")
    assert read(tmp_path / "european.csv") == read(save({"dft_gb_energy": 0.687}))


@pytest.mark.parametrize("angle", [None, 36.9, -36.9, 53.1])
@pytest.mark.parametrize("plane", ["0 1 3", "0 -2 1"])
def test_either_sense_of_a_papers_angle_gives_the_symmetric_tilt(save, plane, angle):
    (boundary,) = read(save({"sigma": 5, "rotation_axis": 100, "gb_plane": plane, "rotation_angle": angle}))
    assert sorted(map(abs, boundary.join_plane)) == sorted(map(abs, boundary.gb_plane))
    assert angle is None or abs(boundary.rotation_angle) == pytest.approx(abs(angle), abs=0.05)


def test_join_plane_asks_for_the_asymmetric_pairing(save):
    row = {"sigma": 5, "rotation_axis": 100, "gb_plane": "0 -2 1", "rotation_angle": 53.13}
    symmetric, asymmetric = read(save(row, row | {"gb_id": "other", "join_plane": "0 2 11"}))
    assert asymmetric.area == pytest.approx(5 * symmetric.area)


@pytest.mark.parametrize(
    ("sigma", "axis", "plane", "more", "chosen"),
    [
        (5, "<001>", "{310}", {}, ("0 0 1", "3 1 0")),
        (5, "<100>", "{310}", {}, ("1 0 0", "0 3 1")),
        (5, "⟨100⟩", "(310)", {}, ("0 0 1", "3 1 0")),
        (11, "<110>", "{113}", {}, ("1 1 0", "1 -1 3")),
        (11, "[1 0 1]", "{311}", {"rotation_angle": 129.5}, ("1 0 1", "1 3 -1")),
        (3, "<111>", "{112}", {}, ("1 1 1", "1 1 -2")),
        (3, "<110>", "{111}", {}, ("1 1 0", "1 -1 1")),
        (7, "[1 -1 1]", "{111}", {}, ("1 -1 1", "1 -1 1")),
        (51, "<110>", "{1110}", {}, ("1 1 0", "1 -1 10")),
        (3, "<110>", "{110}", {"join_plane": "{114}"}, ("1 1 0", "1 -1 0")),
    ],
)
def test_a_family_stands_for_its_symmetric_member_and_says_which(save, sigma, axis, plane, more, chosen):
    (boundary,) = read(save({"sigma": sigma, "rotation_axis": axis, "gb_plane": plane} | more))
    (spelt_out,) = read(save({"sigma": sigma, "rotation_axis": chosen[0], "gb_plane": chosen[1]} | more))
    made = make_boundary("Cu", "fcc", sigma, axis, plane, **more)
    assert boundary == made == spelt_out
    assert boundary.note == made.note
    assert boundary.note.endswith(f"{boundary.type} ({chosen[1]}) about [{chosen[0]}]")
    assert spelt_out.note is None


@pytest.mark.parametrize(("unit", "value"), [(" (eV/Å²)", 0.05), (" [meV/A^2]", 50), ("_meV_per_Ang2", 50)])
def test_an_energy_may_be_in_electronvolts_per_square_angstrom(save, unit, value):
    (boundary,) = read(save({f"dft_gb_energy{unit}": value}))
    assert boundary.dft_gb_energy == pytest.approx(0.801, abs=1e-3)


def test_a_row_of_units_counts_as_the_header(save):
    row = {"rotation_angle": 38.9, "dft_gb_energy": 687, "dft_wsep_jm2": 2246, "dft_excess_volume": 0.016}
    units = dict.fromkeys(CLEAN) | {"element": "Units:", "sigma": "–", "gb_plane": "(hkl)"}
    units |= dict(zip(row, ("°", "mJ/m²", "[mJ m^-2]", "nm"), strict=True))
    (boundary,) = read(save(units, row))
    values = (boundary.dft_gb_energy, boundary.dft_wsep_jm2, boundary.dft_excess_volume)
    assert values == pytest.approx((0.687, 2.246, 0.16))


@pytest.mark.parametrize(
    ("header", "unit", "value", "cause"),
    [
        ("dft_gb_energy", "Ry/Å²", 0.04, "row 2: dft_gb_energy cannot be read in the unit 'Ry/Å²'"),
        ("dft_gb_energy", "10⁻³ J/m²", 7, "cannot be read in the unit"),
        ("dft_excess_volume", "%", 1, "cannot be read in the unit '%'"),
        ("rotation_angle", "rad", 0.68, "cannot be read in the unit 'rad'"),
        ("dft_gb_energy (J/m²)", "mJ/m²", 7, "has another unit in the row under it"),
        ("dft_gb_energy", "mJ/m²", 0.687, "row 3: .* may be in J/m²"),
        ("gb_id", "mJ/m²", "a", "row 2: element is empty"),
    ],
)
def test_a_unit_under_the_header_is_never_dropped(save, header, unit, value, cause):
    with pytest.raises(InputError, match=cause):
        read(save(dict.fromkeys(CLEAN) | {header: unit}, {header: value}))


REFUSALS = [
    (
        {"sigma": 5, "rotation_axis": "<210>", "gb_plane": "{421}"},
        r"stands for different boundaries; write \(2 -4 1\) .* or \(1 -2 4\)",
    ),
    ({"gb_plane": "{123}"}, r"no member of \{1 2 3\} about \[1 1 0\] is a tilt or a twist"),
    ({"gb_plane": "{113}"}, "no member .* is symmetric at Σ9.*join_plane"),
    ({"gb_plane": "{113}", "rotation_angle": 38.9}, "no member .* is symmetric at Σ9"),
    ({"gb_plane": "{114}", "type": "twist"}, "no member .* is a twist"),
    ({"sigma": 33, "gb_plane": "{110}"}, "different boundaries.*20.05 or 58.99"),
    ({"sigma": 7}, r"no rotation about \[1 1 0\] gives Σ7; the nearest are Σ3, Σ9"),
    ({"sigma": 4}, "gives Σ4"),
    ({"sigma": 1}, "Σ1 is no grain boundary"),
    ({"sigma": 9.5}, "not a whole number"),
    ({"sigma": "1" + "0" * 20}, "too many atoms; the limit for fcc is Σ2500"),
    (BASAL | {"sigma": 1009}, "the limit for hcp is Σ1000"),
    ({"gb_plane": "1 2 3"}, "neither tilt nor twist"),
    ({"gb_plane": "(114)"}, r"neither tilt nor twist.*did you mean the tilt \(1 -1 4\)"),
    ({"gb_plane": 1112}, "gb_plane '1112' is ambiguous"),
    ({"sigma": 5, "rotation_axis": 100, "gb_plane": "(0110)", "rotation_angle": 36.9}, "is ambiguous"),
    ({"gb_plane": -110, "rotation_angle": 38.9}, "is ambiguous: it could be -1 1 0 or 1 1 0"),
    ({"gb_plane": datetime.datetime(2026, 1, 14)}, "a date"),
    ({"gb_plane": "14-Jan"}, "a date"),
    ({"gb_plane": -13}, "a sum"),
    ({"gb_plane": "0 0 0"}, "not 3 indices"),
    ({"gb_plane": "1 -1 0 0"}, "not 3 indices"),
    ({"gb_plane": "1 -1 99999999999999999999"}, "from -999 to 999"),
    ({"gb_plane": None}, "gb_plane is empty"),
    ({"gb_plane": "1 -1 3"}, "no symmetric tilt.*give rotation_angle"),
    ({"sigma": 33, "gb_plane": 110}, "different boundaries.*20.05 or 58.99"),
    ({"rotation_angle": 45}, "rotation_angle is 45°.*38.94°, 141.06°"),
    ({"join_plane": "1 1 1"}, r"join_plane is \(1 1 1\)"),
    ({"type": "twist"}, "type is twist.*is a tilt"),
    ({"type": "mixed"}, "'mixed' is not built"),
    ({"family": "diamond"}, "'diamond' is not built"),
    (BASAL | {"gb_plane": "1 0 -1 2"}, r"only \(0001\) twists"),
    (BASAL | {"sigma": 5}, "gives Σ5"),
    ({"element": "CuZn"}, "unknown element 'CuZn'"),
    ({"element": "Fr"}, "no volume per atom"),
    ({"dft_gb_energy": 687}, "if it is in mJ/m²"),
    ({"dft_gb_energy (mJ/m²)": 0.687}, "may be in J/m² or hold a thousands separator"),
    ({"dft_excess_volume": 38}, "which no metal has"),
    ({"dft_wsep_jm2": -2.3}, "positive when separating costs energy"),
    ({"dft_gb_energy": "high"}, "not a number"),
    ({"gb_id": "first"}, "the id 'first' repeats row 2"),
    ({"gb_id": "__all__"}, "not __all__"),
]


@pytest.mark.parametrize(("change", "cause"), REFUSALS, ids=str)
def test_a_refusal_names_the_row_and_the_cause(save, change, cause):
    with pytest.raises(InputError, match=rf"^my table\.\w+, row 3: .*{cause}"):
        read(save({"gb_id": "first"}, change))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"dft_gb_energy (Ry/Å²)": 0.04}, "unit in 'dft_gb_energy .* is not understood"),
        ({"rotation_angle_rad": 0.68}, "unit in 'rotation_angle_rad' is not understood"),
        ({"dft_gb_enrgy": 0.7}, "did you mean 'dft_gb_energy'"),
        ({"dft_gb_energy (mJ/m2) PBE": 700}, "did you mean 'dft_gb_energy'"),
        ({"DFT γ": 0.7}, "did you mean 'dft_gb_energy'"),
        ({"Misorientation angle": 141}, "did you mean 'rotation_angle'"),
    ],
)
def test_a_column_that_would_be_misread_is_refused(save, change, cause):
    with pytest.raises(InputError, match=cause):
        read(save(change))


HEADER = "element,family,sigma,rotation_axis,gb_plane,dft_gb_energy,source\n"
IN_MILLIJOULES = HEADER.replace(",", ";").replace("energy", "energy (mJ/m²)") + "Cu;fcc;5;100;013;882\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (IN_MILLIJOULES + "W;bcc;5;100;013;2.204\n", "row 3: .* thousands separator"),
        (IN_MILLIJOULES + "W;bcc;5;100;013;2,204\n", "row 3: .* thousands separator"),
        (HEADER + "Cu,fcc,5,100,013,0,882,\n", "row 2: more cells than the header"),
        (HEADER + 'Cu,fcc,5,100,013,0.9,"Zheng\nW,bcc,5,100,013,2.2,\n', "row 2: a quote is not closed"),
    ],
)
def test_a_slip_that_would_change_a_number_or_lose_a_row_is_refused(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "t.csv")


def test_a_small_energy_a_note_of_two_lines_and_a_trailing_comma_are_no_slips(tmp_path):
    rows = 'Ag,fcc,3,111,111,7.5,"a twin,\nrelaxed"\nCu,fcc,5,100,013,882,,\n'
    (tmp_path / "t.csv").write_text(HEADER.replace("energy", "energy_mjm2") + rows)
    assert [boundary.dft_gb_energy for boundary in read(tmp_path / "t.csv")] == pytest.approx([0.0075, 0.882])


def test_a_boundary_that_repeats_needs_an_id(save):
    with pytest.raises(InputError, match="row 3: the id 'Cu_fcc_S9_tilt_110_1m14' repeats row 2"):
        read(save({}, {"sigma": "Σ9"}))


def test_a_table_that_is_too_long_is_refused_in_seconds(save):
    path = save(*[{}] * (MAX_ROWS + 1))
    started = time.process_time()
    with pytest.raises(InputError, match="over the limit of 10,000 rows"):
        read(path)
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    ("change", "method"),
    [
        ({"sigma": 925, "rotation_axis": 100, "gb_plane": 100, "rotation_angle": 54.8}, {}),
        ({"gb_plane": "500 -500 999", "rotation_angle": 38.9}, {}),
        ({}, {"grain_thickness": 1e9}),
        # Its area alone would allow 80 atoms; a whole period along the normal holds more.
        ({"sigma": 51, "gb_plane": "5 -5 1"}, {"max_atoms": 100, "grain_thickness": 8}),
    ],
)
def test_a_cell_that_is_too_large_is_refused_before_it_is_built(save, campaign, change, method):
    config = {"potentials": ["emt"], "boundaries": str(save(change)), "method": method}
    started = time.process_time()
    with pytest.raises(InputError, match=r"row 2: .* would hold about .* above method\.max_atoms"):
        campaign.plan(config)
    assert time.process_time() - started < 5
    assert not Path("results").exists()


def test_only_selected_rows_are_held_to_the_atom_limit(save, campaign):
    path = save({}, {"sigma": 925, "rotation_axis": 100, "gb_plane": 100, "rotation_angle": 54.8})
    plan = campaign.plan({"potentials": ["emt"], "boundaries": str(path), "select": {"sigma": 9}})
    assert [boundary.sigma for boundary in plan.boundaries] == [9]


def test_a_parent_is_dfts_where_there_is_one_and_else_has_the_known_volume(save):
    copper, bcc_copper, lutetium = read(save({}, {"family": "bcc"}, BASAL | {"element": "Lu"}))
    assert copper.parent in {boundary.parent for boundary in reference_boundaries()}
    assert not bcc_copper.parent.from_dft
    assert bcc_copper.parent.a**3 / 2 == pytest.approx(3.615**3 / 4, rel=0.005)
    assert lutetium.parent.c / lutetium.parent.a == pytest.approx((8 / 3) ** 0.5)
    assert lutetium.parent.a == pytest.approx(3.50, rel=0.015)
