"""The page's data has the types that its JavaScript is checked against, and no other script runs in it."""

import base64
import gzip
import json
import re

import pytest

from grainbench.report.page import ASSETS

from support.folder import Folder
from support.page import in_modules, wait_for_plots
from support.scored import copper_files, write_scores


@pytest.fixture(scope="module")
def folder(tmp_path_factory, eam_file):
    folder = Folder(tmp_path_factory.mktemp("page"))
    copper_files(folder, eam_file, "e1.eam", "e2.eam")
    errors = {"r-e1": [float("nan"), *[0.2] * 5], "r-e2": [0.1] * 6}
    write_scores(
        folder, {"potentials": [{"name": "r", "adapter": "eam", "path": "e*.eam"}]}, errors, report=True
    )
    return folder


def test_the_payload_has_every_field_that_its_types_declare(folder):
    packed = re.search(r'id="data".*?>(.*?)<', (folder.path / "results/report.html").read_text())[1]
    data = json.loads(gzip.decompress(base64.b64decode(packed)))
    view, quantity = data["views"][0], data["quantities"]["gamma"]
    found = {
        "Payload": data,
        "Potential": data["potentials"][0],
        "Boundary": data["boundaries"][0],
        "Quantity": quantity,
        "Items": quantity["items"],
        "Label": quantity["items"]["labels"],
        "View": view,
        "Score": view["scores"],
        "Comparison": json.loads(view["comparisons"]),
        "Trend": data["trends"][0],
        "Failures": data["failures"][0],
    }
    declared = dict(
        re.findall(r"^interface (\w+) \{(.*?)^\}", (ASSETS / "payload.d.ts").read_text(), re.M | re.S)
    )
    assert declared.keys() - found.keys() == {"State", "Hooks"}
    for name, record in found.items():
        fields = set(re.findall(r"^  (\w+):", declared[name], re.M))
        assert fields and fields <= record.keys(), name


def test_markup_that_reached_the_page_could_run_no_inline_script(folder, browser):
    page = browser.new_page(offline=True)
    page.goto((folder.path / "results/report.html").as_uri())
    page.wait_for_selector("#parity .point")
    page.evaluate(
        """document.body.insertAdjacentHTML("beforeend", '<p id="bad" onclick="this.remove()">x</p>')"""
    )
    page.dispatch_event("#bad", "click")
    assert page.locator("#bad").count() == 1


def test_a_tracks_unit_stays_text_on_the_axes(folder, open_report):
    page = open_report(folder)
    in_modules(page, 'data.quantities.gamma.unit = "<b>u</b>"')
    page.select_option("#choose-a", label="r-e1")
    wait_for_plots(page)
    titles = page.locator("#where .xtitle").all_text_contents()
    assert len(titles) > 1 and all("(<b>u</b>)" in title for title in titles)
