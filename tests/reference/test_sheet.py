"""The reader that boundary tables and corpus tables share."""

from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from grainbench.core.errors import InputError
from grainbench.reference.tables.sheet import read_sheet
from grainbench.tracks.separation.pairing import read_corpus_table


def read(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(tmp_path / "t.csv", ["name", "value"], ["weight"], 100)


@pytest.mark.parametrize(
    "content",
    [
        "name,value\né,1234.5\n007,-0.25\n",
        "Name;VALUE\r\né;1.234,5\r\n007;-0,25\r\n",
        "sep=;\nname;value\né;1 234,5\n;\n007;−0,25",
        "name\tvalue\tnote\né\t1.2345e3\tmine\n007\t-.25\n",
        'A title, with a comma\n\nvalue,name\n"1,234.5",é\nvalue,name\n-0.25,007\n',
        "name,value\né,1234.5\n007,-0.25\n".encode("cp1252"),
    ],
)
def test_ways_of_saving_one_table(tmp_path, content):
    sheet = read(tmp_path, content)
    assert sheet.cells["name"].tolist() == ["é", "007"]
    assert sheet.numbers(["value"])["value"].tolist() == [1234.5, -0.25]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('name,value\na,"1,234"\nb,0.5\n', "row 2: value is '1,234', which may be a decimal or thousands"),
        ("name,value\n\na,1,5\n", "row 3: more cells than the header"),
        ("name,value,Value\na,1,2\n", "the column 'value' twice"),
        ("name,valeu\na,1\n", "did you mean 'value'"),
        ("name,value\n", "no rows under its header"),
        (b"\xd0\xcf\x11\xe0 and so on", "old format"),
        (bytes(range(256)), "no header row"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content).numbers(["value"])


CORPUS = "job_name,state,base_job_name,host,gb,partition,dft_energy_eV,dft_wsep_jm2\n"
CELL = "A,Uncleaved,,,,,,\n"


@pytest.mark.parametrize("units", [",,,,,,eV,J/m²\n", "-,-,-,-,-,-,(eV),[J m-2]\n"])
def test_a_corpus_may_have_a_row_of_units_and_a_first_row_without_numbers(tmp_path, units):
    (tmp_path / "t.csv").write_text(CORPUS + units + CELL + CORPUS + units + "B,,,,,,,2\n", encoding="utf-8")
    assert read_corpus_table(tmp_path / "t.csv").cells["job_name"].to_dict() == {3: "A", 6: "B"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (",,,,,,eV,mJ/m²\n" + CELL, "row 2: dft_wsep_jm2 cannot be read in the unit 'mJ/m²'"),
        (",,,,,,Ry,\n" + CELL, "row 2: dft_energy_eV cannot be read in the unit 'Ry'"),
        (",,,,,,-1e2,\n" + CELL, "row 2: job_name is empty"),
        (CELL + ",,,,,,eV,mJ/m²\n", "row 3: job_name is empty"),
    ],
)
def test_a_corpus_in_other_units_is_refused(tmp_path, rows, cause):
    (tmp_path / "t.csv").write_text(CORPUS + rows, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_corpus_table(tmp_path / "t.csv")


def test_a_damaged_workbook_is_named(tmp_path):
    Workbook().save(tmp_path / "whole.xlsx")
    with ZipFile(tmp_path / "whole.xlsx") as whole, ZipFile(tmp_path / "t.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: -40 if "sheet1" in name else None])
    with pytest.raises(InputError, match="damaged workbook"):
        read_sheet(tmp_path / "t.xlsx", ["name", "value"], [], 100)


def test_a_workbook_must_have_one_sheet_with_the_columns(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Notes"])
    for row in (["name", "value"], ["a", 1.5]):
        (workbook["data"] if "data" in workbook else workbook.create_sheet("data")).append(row)
    workbook.save(tmp_path / "t.xlsx")
    assert read_sheet(tmp_path / "t.xlsx", ["name", "value"], [], 100).cells.values.tolist() == [["a", "1.5"]]
    workbook.copy_worksheet(workbook["data"])
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_sheet(tmp_path / "t.xlsx", ["name", "value"], [], 100)


@pytest.mark.parametrize(
    ("saved", "expected"),
    [("><f>1+1</f><v>2</v>", 2), (' t="str"><f>""</f><v></v>', 0), ("><f>1+1</f><v/>", None)],
)
def test_a_formula_counts_by_its_saved_value_and_is_refused_without_one(tmp_path, saved, expected):
    workbook = Workbook()
    for row in (["name", "value"], ["a", 7]):
        workbook.active.append(row)
    workbook.save(tmp_path / "plain.xlsx")
    with ZipFile(tmp_path / "plain.xlsx") as source, ZipFile(tmp_path / "t.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b' t="n"><v>7</v>', saved.encode()))
    sheet = read_sheet(tmp_path / "t.xlsx", ["name", "value"], [], 100)
    if expected is None:
        with pytest.raises(InputError, match="row 2: value is 'a formula with no saved value'"):
            sheet.numbers(["value"])
    else:
        assert sheet.numbers(["value"])["value"].fillna(0).tolist() == [expected]
