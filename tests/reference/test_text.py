import pytest

from grainbench.core.config import read_keys
from grainbench.core.errors import InputError
from grainbench.core.text import as_text

TEXT = "γ (J/m²),volume (Å)\r\n0.9,0.2\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_no_part_of_the_text(encoding):
    assert as_text(("\ufeff" + TEXT).encode(encoding)) == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
def test_units_keep_their_signs_without_a_mark(encoding):
    assert as_text(TEXT[1:].encode(encoding)) == TEXT[1:]


def test_an_empty_or_binary_file_gives_text_and_no_remark(caplog):
    assert as_text(b"") == ""
    assert isinstance(as_text(bytes(range(256))), str)
    assert not caplog.records


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_config_reads_as_any_editor_saves_it(tmp_path, encoding):
    (tmp_path / "config.yaml").write_text("# in Å\r\nboundaries: [é.csv]\r\n", encoding=encoding)
    assert read_keys(tmp_path / "config.yaml") == {"boundaries": ["é.csv"]}


@pytest.mark.parametrize("line", ["\xa0\xa0fmax: 0.1", "  fmax:\xa00.1", "  -\xa0emt"])
def test_a_no_break_space_that_yaml_would_misread_is_named(tmp_path, line):
    config = tmp_path / "config.yaml"
    config.write_text(f"# note:\xa015\xa0Å\nreference: my\xa0set\nmethod:\n{line}\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 4: it has a no-break space"):
        read_keys(config)
