"""With several sources of boundaries, the gate, tables, plots and series take each apart."""

import json
from pathlib import Path

import numpy as np
import pytest

from grainbench.campaign.results.published import PublishedResults
from grainbench.core.errors import InputError
from grainbench.paper import plots
from grainbench.paper.choice import choose

from support.folder import Folder
from support.scored import COPPERS, copper_files, write_scores

OWN = ["own-a", "own-b"]
HEADER = "gb_id,element,family,sigma,rotation_axis,gb_plane,dft_gb_energy\n"
ERRORS = {"fit-e1": [0.2] * 6 + [0.1, 0.1], "fit-e2": [0.04, 0.06] * 3 + [0.3, 0.5]}


@pytest.fixture(scope="module")
def scored(tmp_path_factory, eam_file):
    folder = Folder(tmp_path_factory.mktemp("sources"))
    copper_files(folder, eam_file, "e1.eam", "e2.eam")
    (folder.path / "mine.csv").write_text(
        f"{HEADER}own-a,Cu,fcc,5,100,013,0.9\nown-b,Cu,fcc,3,111,111,0.02\n"
    )
    (folder.path / "iron.csv").write_text(f"{HEADER}fe,Fe,bcc,5,100,013,1.5\n")
    config = {"potentials": [{"name": "fit", "adapter": "eam", "path": "e*.eam"}], "tracks": "energy"}
    config |= {"boundaries": ["gbdb", "mine.csv", "iron.csv"], "select": {"ids": [*COPPERS, *OWN, "fe"]}}
    write_scores(folder, config, ERRORS, report=True, ids=[*COPPERS, *OWN])
    return folder


def test_a_limit_holds_for_every_source(scored):
    def verdicts(*words):
        answer = json.loads(scored.invoke("gate", "--last", "--json", *words))
        return answer["passed"], {
            (check["kind"], check["source"]): check["passed"] for check in answer["checks"]
        }

    found = {("max", "gbdb"): True, ("max", "mine"): False, ("unscored_source", "iron"): True}
    assert verdicts("--max", "gamma=0.1") == (False, found)
    assert verdicts("--max", "gamma=0.41")[0] and verdicts("--max", "gamma=0.1", "--source", "gbdb")[0]
    assert verdicts("--max", "gamma=9", "--source", "iron") == (False, {("max", "iron"): False})
    assert not verdicts("--no-worse-than", "gamma=fit-e1")[1]["no_worse_than", "mine"]
    assert "gamma on mine MAE is 0.4 J/m²" in scored.invoke("gate", "--last", "--max", "gamma=0.1")
    with pytest.raises(InputError, match="did you mean 'mine'"):
        verdicts("--max", "gamma=1", "--source", "mines")


def test_tables_plots_and_series_show_each_source(scored):
    lines = [
        line for line in scored.invoke("table", "--quantity", "gamma", "--last").splitlines() if "|" in line
    ]
    assert len(lines) == 6 and "source gbdb" in lines[2] and "source mine" in lines[4]
    assert "0.050" in lines[3] and "0.40" in lines[5]

    choice = choose(PublishedResults.open(scored.path), (), False, ["gamma"], ())
    *_, last = panels = plots.parity(choice).axes
    assert [axes.get_title().partition(" (")[0] for axes in panels] == [
        f"{name} on {source}" for source in ("gbdb", "mine") for name in ERRORS
    ]
    np.testing.assert_allclose(last.lines[-1].get_xydata(), [(0.9, 1.2), (0.02, 0.52)])
    drawn = [axes.collections[-1].get_offsets()[:, 1] for axes in plots.along_series(choice).axes]
    np.testing.assert_allclose(drawn, [(0.2, 0.05), (0.1, 0.4)])
    drawn = [axes.collections[-1].get_offsets()[0, 1] for axes in plots.by_element(choice).axes]
    np.testing.assert_allclose(drawn, [0.2, 0.05, 0.1, 0.4])

    series = scored.table("series.csv").query("quantity == 'gamma'")
    assert [view.partition(",")[0] for view in series["view"]] == ["source gbdb", "source mine"]
    assert list(series["difference"]) == pytest.approx([-0.15, 0.3])
    leaderboard = Path(scored.path, "results/store/leaderboard.json").read_text()
    assert (
        leaderboard.count("unsupported_element") == 1 and "fit-e1 and fit-e2, energy track: 1" in leaderboard
    )
