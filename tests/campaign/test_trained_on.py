"""Which boundaries the frames of a training set stand for."""

import ase.io
import pytest
from ase.build import bulk

from grainbench.campaign.trained_on import with_trained_ids
from grainbench.core.config import Config
from grainbench.core.errors import InputError

IDS = ["001", "1", "1.10", "1e3", "T", "1 2", "S5[100]", "x=0.5"]


def marked(folder, infos, beside=(), boundaries=("mine.csv",)):
    rows = "".join(f"{gb_id},Cu,fcc,5,100,013\n" for gb_id in IDS)
    (folder / "mine.csv").write_text(f"gb_id,element,family,sigma,rotation_axis,gb_plane\n{rows}")
    frames = [bulk("Cu") for _ in infos]
    for atoms, info in zip(frames, infos, strict=True):
        atoms.info = info
    ase.io.write(folder / "train.extxyz", frames)
    entry = {"name": "tuned", "adapter": "emt", "trained_on": ["train.extxyz", *beside]}
    config = Config.model_validate({"potentials": [entry], "boundaries": boundaries})
    return with_trained_ids(config, folder).potentials[0].trained_on


@pytest.mark.parametrize("gb_id", IDS)
def test_an_id_is_read_as_typed(tmp_path, gb_id):
    assert marked(tmp_path, [{"gb_id": gb_id, "remark": "unlike gb_id=7"}, {}]) == (gb_id,)


def test_a_frame_of_no_known_boundary_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"train.extxyz: unknown gb_id '0001'.*did you mean '001'"):
        marked(tmp_path, [{"gb_id": "1"}, {"gb_id": "0001"}])


def test_the_table_of_a_frame_need_not_be_in_the_campaign(tmp_path):
    assert "001" in marked(tmp_path, [{"gb_id": "dft-001", "made_from": "001"}])
    assert "001" in marked(tmp_path, [{"gb_id": "001"}], ["mine.csv"], ["gbdb"])
