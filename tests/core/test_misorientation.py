"""The conventional angle of a symmetric tilt, against the values that papers print."""

import io

import pandas as pd
import pytest

from grainbench import make_boundary
from grainbench.campaign.planning.from_config import make_plan
from grainbench.core.errors import InputError
from grainbench.core.misorientation import angles_up_to
from grainbench.reference.datasets.gbdb import further_tilts, reference_boundaries


@pytest.mark.parametrize(
    ("sigma", "axis", "plane", "angle"),
    [
        (3, "1 1 0", "1 -1 2", 70.53),
        (3, "1 -1 0", "1 1 1", 109.47),
        (11, "0 1 1", "3 1 -1", 50.48),
        (11, "1 1 0", "3 -3 2", 129.52),
        (19, "1 1 0", "3 -3 1", 153.47),
        (13, "1 0 0", "0 1 5", 22.62),
        (13, "0 0 1", "5 -1 0", 22.62),
        (13, "1 0 0", "0 2 3", 67.38),
        (5, "1 0 0", "0 2 1", 53.13),
        (7, "1 1 1", "1 2 -3", 38.21),
    ],
)
def test_a_symmetric_tilt_has_its_conventional_angle_however_it_is_spelled(sigma, axis, plane, angle):
    assert make_boundary("Cu", "fcc", sigma, axis, plane).misorientation == pytest.approx(angle, abs=0.006)


def test_only_a_mirror_tilt_has_one():
    assert make_boundary("Cu", "fcc", 5, "1 0 0", "0 0 1", 36.87).misorientation is None  # asymmetric
    found = {
        one.gb_id[7:]: (one.misorientation, one.is_mirror)
        for one in reference_boundaries()
        if one.element == "Cu"
    }
    assert found["S3_tilt_111_1m10"] == found["S5_twist_100_100"] == (None, False)
    assert found["S3_twist_111_111"] == (None, True)
    assert all(one.misorientation for one in further_tilts())


@pytest.mark.parametrize("axis", [(1, 0, 0), (1, 1, 0), (1, 1, 1)])
def test_a_sweep_and_the_listing_have_each_plane_of_that_sigma_once(campaign, axis):
    entry = {"element": "fe", "axis": list(axis), "max_sigma": 19}
    swept = campaign.plan({"potentials": "emt", "boundaries": [entry]}).boundaries
    assert [one.misorientation for one in swept] == sorted(angles_up_to(19, axis))
    listing = campaign.invoke(
        "boundaries", "--element", "Fe", "--axis", "".join(map(str, axis)), "--max-sigma", 19
    )
    assert sorted(pd.read_csv(io.StringIO(listing))["misorientation_deg"].dropna()) == sorted(
        angles_up_to(19, axis)
    )


def test_an_axis_is_read_as_it_is_typed(campaign):
    campaign.config.write_text("potentials: emt\nboundaries: {element: Cu, axis: 001, max_sigma: 5}")
    ids = [one.gb_id for one in make_plan(campaign.config).boundaries]
    assert ids == ["Cu_fcc_S5_tilt_001_36.87deg", "Cu_fcc_S5_tilt_001_53.13deg"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"axis": 110}, "an `element`"),
        ({"element": "Cu", "axes": 110}, "did you mean 'axis'"),
        ({"element": "Zr", "axis": "0001"}, "no symmetric tilt"),
        ({"element": "Cu", "axis": 123}, "no symmetric tilt"),
        ({"element": "Si", "axis": 110}, "give its family"),
    ],
)
def test_a_bad_sweep_is_refused(campaign, entry, message):
    with pytest.raises(InputError, match=message):
        campaign.plan({"potentials": "emt", "boundaries": [entry]})
