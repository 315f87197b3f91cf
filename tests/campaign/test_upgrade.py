"""A run keeps an earlier release's relaxation only if it would compute the same, and says so first."""

import json
import re
from pathlib import Path

import pytest

from grainbench.campaign.plan import LATEST_PLAN
from grainbench.campaign.planning.upgrade import upgrade_sentences
from grainbench.core.errors import InputError

IDS = ["Cu_fcc_S3_twist_111_111", "Cu_fcc_S3_tilt_110_1m1m2"]


def as_earlier_release(edit=lambda entry: None):
    """Turn the folder into one of plan format 3, whose keys name no optimiser."""
    for path in Path("results/store").glob("*/journals/*"):
        entries = [
            json.loads(re.sub(r"@(plain|preconditioned)", "", line)) for line in path.read_text().splitlines()
        ]
        for entry in entries:
            edit(entry)
        path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    for shard in Path("results/store").glob("*/shards/*"):
        shard.unlink()
    LATEST_PLAN.write_text(json.dumps(json.loads(LATEST_PLAN.read_text()) | {"format_version": 3}))


@pytest.fixture
def config(campaign):
    potentials, tracks = [campaign.scripted("mine")], ["energy", "separation"]
    return {"potentials": potentials, "select": {"ids": IDS}, "protocols": "zero", "tracks": tracks}


def run(campaign, config):
    said = " ".join(upgrade_sentences(campaign.plan(config)))
    campaign.take_calls()
    campaign.run_jobs(config, in_process=["ase"])
    return said, len(campaign.take_calls()), campaign.table("wsep_pairs.csv")


def test_a_cell_that_lost_its_symmetry_is_scored_as_stored_and_then_computed_again(campaign, config):
    *_, fresh = run(campaign, config)

    def slide(entry):
        if entry.get("item") == IDS[1] and entry["kind"] in ("uncleaved", "rigid"):
            entry["structure"]["positions"][0][0] += 0.1
            entry["energy"] -= 0.1 if entry["kind"] == "uncleaved" else 0.5

    as_earlier_release(slide)
    for arguments in ((), ("--config", campaign.config)):
        campaign.invoke("score", *arguments)
        assert sorted(campaign.table("wsep_pairs.csv")["wsep_jm2"] > fresh["wsep_jm2"] + 0.01) == [
            False,
            True,
        ]
    said, calls, again = run(campaign, config)
    assert (
        said.startswith("1 stored relaxation will be")
        and "1 lost the symmetry" in said
        and "plain" not in said
    )
    assert 0 < calls < 20 and again.equals(fresh)
    assert run(campaign, config)[:2] == ("", 0)


def test_the_first_releases_optimiser_is_replaced_unless_the_config_names_it(campaign, config):
    plain = config | {"select": {"ids": IDS[:1]}, "method": {"optimiser": "plain"}}
    *_, first = run(campaign, plain)
    as_earlier_release()
    said = " ".join(upgrade_sentences(campaign.plan(plain | {"method": {}})))
    assert "3 used the `plain` optimiser" in said and "`method: {optimiser: plain}` keeps" in said
    said, calls, kept = run(campaign, plain)
    assert (said, calls) == ("", 0) and kept.equals(first)
    assert run(campaign, plain | {"method": {}})[1] > 0


def test_an_earlier_folder_is_not_merged_with_one_that_has_stable_structures(campaign, config):
    campaign.plan(config | {"protocols": "stable"}).save()
    Path("results").rename("later")
    campaign.plan(config).save()
    as_earlier_release()
    with pytest.raises(InputError, match="later has stable structures, and results is from"):
        campaign.invoke("merge", "later", "results", "--out", "both")
