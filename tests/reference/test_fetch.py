"""`fetch-reference` through the real client, against a stand-in for the service on this machine."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import pytest
from pymatgen.io.ase import AseAtomsAdaptor
from typer.testing import CliRunner

import grainbench
from grainbench.cli import app
from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.geometry.crystals import Crystal
from grainbench.reference.datasets import fetch
from grainbench.reference.datasets.gbdb import dft_cell, reference_boundaries
from grainbench.stages.build import unmerged_cell
from grainbench.stages.cleave import CLEAVAGE

KEY = "0123456789abcdefghijklmnopqrstuv"


def document(boundary, element):
    """A shipped boundary in the client's schema, under another element's name."""

    def structure(atoms):
        atoms.symbols[:] = element
        return AseAtomsAdaptor.get_structure(atoms).as_dict()

    parent = boundary.parent
    extra = {
        "init_cell": structure(Crystal(element, parent.prototype, parent.a, parent.c).atoms()),
        "join_plane": boundary.join_plane,
    }
    return {
        "material_id": "mp-1",
        "sigma": boundary.sigma,
        "type": boundary.type,
        "rotation_axis": boundary.rotation_axis,
        "rotation_angle": round(boundary.rotation_angle, 2),
        "gb_plane": boundary.gb_plane,
        "gb_energy": boundary.dft_gb_energy,
        "w_sep": boundary.dft_wsep_jm2,
        "initial_structure": structure(dft_cell(boundary, "initial")) | extra,
        "final_structure": structure(dft_cell(boundary, "relaxed")) | extra,
    }


@pytest.fixture(scope="module")
def documents():
    """Stand-ins for the 11 missing boundaries, after one that is shipped."""
    barium = [b for b in reference_boundaries() if b.element == "Ba"][:9]
    (basal,) = (b for b in reference_boundaries() if b.element == "Zr")
    return [document(barium[0], "Ba"), *(document(b, "Eu") for b in barium)] + [
        document(basal, element) for element in ("Hg", "Lu")
    ]


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlparse(self.path), self.server
        if url.path == "/heartbeat":
            return self.reply(200, {"db_version": "test", "access_controlled_batch_ids": []})
        assert url.path == "/materials/grain_boundaries/"
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        skip = int(query.get("_skip", 0))
        server.pages.append((skip, self.headers["x-api-key"]))
        if skip >= server.fails_from:
            return self.reply(server.status, {"detail": f"no access for {self.headers['x-api-key']}"})
        page = server.documents[skip : skip + int(query["_limit"])]
        data = [
            {name: entry[name] for name in query["_fields"].split(",") if name in entry} for entry in page
        ]
        self.reply(200, {"data": data, "meta": {"total_doc": len(server.documents)}})

    def reply(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        """Requests are kept in `pages` instead."""


@pytest.fixture
def service(campaign, monkeypatch, documents):
    look_up = socket.getaddrinfo

    def only_this_machine(host, *rest, **named):
        assert host == "127.0.0.1"
        return look_up(host, *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_this_machine)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("MP_API_KEY", KEY)
    monkeypatch.setattr(fetch, "PAGE_SIZE", 5)
    pytest.importorskip("mp_api.client", reason="the extra `mp` is not installed")
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.documents, server.pages, server.fails_from = documents, [], len(documents) + 1
        server.fetch = lambda: CliRunner().invoke(
            app,
            ["fetch-reference", "--endpoint", f"http://127.0.0.1:{server.server_port}"],
            catch_exceptions=False,
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_paged_replies_complete_the_set(service, campaign, caplog):
    caplog.set_level("DEBUG")
    done = service.fetch()
    assert "Wrote 327 boundaries to reference, 11 of them new" in done.output and not done.stderr
    assert service.pages == [(0, KEY), (5, KEY), (10, KEY)]
    assert KEY not in done.output + caplog.text + Path("reference/boundaries.csv").read_text()
    families = grainbench.load_reference("reference")["family"].value_counts().to_dict()
    assert families == {"fcc": 160, "bcc": 139, "hcp": 28}

    plan = campaign.plan({"potentials": ["emt"], "reference": "reference"})
    fetched = {boundary.gb_id: boundary for boundary in plan.boundaries}
    for shipped in reference_boundaries():
        kept = fetched.pop(shipped.gb_id)
        assert kept.row() == shipped.row()
        assert CLEAVAGE.task(kept, "cleaved").key(Method()) == CLEAVAGE.task(shipped, "cleaved").key(Method())
        assert dft_cell(kept, "initial") == dft_cell(shipped, "initial")
    assert len(fetched) == 11
    for gb_id, n_atoms in (("Eu_bcc_S5_twist_100_100", 60), ("Lu_hcp_S7_twist_0001_0001", 112)):
        parent = fetched[gb_id].parent
        crystal = Crystal(parent.element, parent.prototype, parent.a, parent.c)
        assert len(unmerged_cell(fetched[gb_id], crystal, 15)) == n_atoms
    with pytest.raises(InputError, match="already holds"):
        service.fetch()


def test_a_damaged_record_is_named_and_the_rest_are_kept(service, documents):
    service.documents = [documents[1] | {"initial_structure": None}, documents[2] | {"final_structure": None}]
    done = service.fetch()
    assert "skipped record 1" in done.stderr and "327 boundaries, not 317" in done.stderr
    reference = grainbench.load_reference("reference")
    assert reference.loc[reference["element"] == "Eu", "ev_quality"].tolist() == ["no_relaxed_structure"]


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ({"documents": []}, "sent 0 records"),
        ({"fails_from": 0, "status": 401}, "refused the key"),
        ({"fails_from": 0, "status": 403}, "refused the key"),
        ({"fails_from": 5, "status": 500}, "gave no usable reply"),
        ({"fails_from": 5, "status": 200}, "gave no usable reply"),
    ],
)
def test_an_empty_or_refused_reply_writes_nothing_and_hides_the_key(service, behaviour, cause):
    vars(service).update(behaviour)
    with pytest.raises(InputError, match=cause) as caught:
        service.fetch()
    assert KEY not in str(caught.value) and "\n" not in str(caught.value)
    assert not Path("reference").exists()


@pytest.mark.parametrize("key", ["", "a-legacy-key"])
def test_without_a_usable_key_nothing_is_sent(service, monkeypatch, key):
    monkeypatch.setenv("MP_API_KEY", key)
    with pytest.raises(InputError, match="set MP_API_KEY"):
        service.fetch()
    assert not service.pages


def test_a_reference_folder_that_is_missing_or_edited_is_refused(campaign):
    config = {"potentials": ["emt"], "reference": "."}
    with pytest.raises(InputError, match=r"boundaries\.csv does not exist"):
        campaign.plan(config)
    Path("boundaries.csv").write_text("element,family\nCu,fcc\n")
    Path("structures.extxyz.gz").touch()
    with pytest.raises(InputError, match="damaged or was edited"):
        campaign.plan(config)
