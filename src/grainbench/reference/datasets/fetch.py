"""Complete the shipped reference set from the Materials Project, through its own client."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms

from grainbench.core.errors import InputError
from grainbench.geometry.basal import REFERENCE_LAYERS
from grainbench.geometry.cells import upright
from grainbench.geometry.cleave import LAYER_GAP
from grainbench.geometry.coincidence import plane_family
from grainbench.reference.datasets.gbdb import CELLS, TABLE, dft_cell, reference_boundaries, stored_rows
from grainbench.reference.datasets.importer import Imported, Record, import_record, write_reference
from grainbench.reference.tables.identify import identify

WHOLE_SET = 327
KEY_VARIABLE = "MP_API_KEY"
PAGE_SIZE = 100
_MAX_PAGES = 50
_FIELDS = [
    *("material_id", "sigma", "type", "rotation_axis", "rotation_angle", "gb_plane"),
    *("gb_energy", "w_sep", "initial_structure", "final_structure"),
]

Row = dict[str, Any]


def fetch_reference(folder: Path, endpoint: str | None) -> tuple[int, int, list[str]]:
    """Return the number of new boundaries, the number in all, and why any record was skipped.

    The shipped boundaries are kept as they are, so that their stored results still hold.
    """
    if folder.is_file() or (folder / TABLE).exists() or (folder / CELLS).exists():
        raise InputError(f"{folder} already holds files that this would replace; name a new folder")
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]{32}", key):
        raise InputError(f"set {KEY_VARIABLE} to your Materials Project key, which has 32 characters")
    records = _download(key, endpoint)

    entries = {_identity(row): (row, frames) for row, frames in _shipped()}
    shipped, skipped = len(entries), []
    for number, record in enumerate(records, 1):
        try:
            # The importer marks a boundary whose two cells are the same as having no relaxed one.
            final = record.get("final_structure") or record["initial_structure"]
            row, frames = import_record(record | {"final_structure": final})
            if _identity(row) not in entries:
                _check_usable(row, frames[0], [known for known, _ in entries.values()])
                entries[_identity(row)] = row, frames
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            cause = error if isinstance(error, InputError) else f"it is incomplete ({error!r})"
            skipped.append(_redacted(key, f"record {number}: {cause}"))
    if len(entries) == shipped:
        raise InputError(
            f"the Materials Project sent {len(records)} records and no new boundary, so nothing was written"
            + (f"; {len(skipped)} were skipped, such as {skipped[0]}" if skipped else "")
        )
    try:
        return len(entries) - shipped, write_reference(entries.values(), folder), skipped
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def _download(key: str, endpoint: str | None) -> list[Record]:
    try:
        from mp_api.client.routes.materials.grain_boundaries import GrainBoundaryRester
    except ImportError:
        raise InputError("this needs the Materials Project's client: pip install 'grainbench[mp]'") from None
    try:
        with GrainBoundaryRester(
            api_key=key,
            endpoint=endpoint and endpoint.rstrip("/") + "/",
            use_document_model=False,
            mute_progress_bars=True,
        ) as client:
            # With no query and no page limit, the client would read a bucket on S3 instead of the API.
            return list(client.search(fields=_FIELDS, chunk_size=PAGE_SIZE, num_chunks=_MAX_PAGES))
    except Exception as error:  # the client lets through those of requests and of its JSON reader
        refused = re.search(r"status code 40[13]", str(error))
        outcome = f"refused the key in {KEY_VARIABLE}" if refused else "gave no usable reply"
        raise InputError(f"the Materials Project {outcome}: {_redacted(key, str(error)):.400}") from None


def _redacted(key: str, message: str) -> str:
    """Remove the API key from a message, since a server may repeat the key in its reply."""
    return " ".join(message.replace(key, "[key]").split())


def _shipped() -> list[Imported]:
    return [
        (row, [dft_cell(boundary, state) for state in ["initial"] + ["relaxed"] * boundary.has_relaxed_cell])
        for row, boundary in zip(stored_rows(), reference_boundaries(), strict=True)
    ]


def _identity(row: Row) -> object:
    """A key that identifies a boundary, though the API may index its plane unlike the shipped copy."""
    plane = plane_family(tuple(map(int, row["gb_plane"].split())))
    return row["element"], row["prototype"], int(row["sigma"]), row["type"], plane


def _check_usable(row: Row, initial: Atoms, known: list[Row]) -> None:
    """Refuse what a campaign would fail on, and make the angle exact, as the builder needs it."""
    identity = (row["prototype"], str(row["sigma"]), row["rotation_axis"], row["gb_plane"])
    row["rotation_angle"] = identify(*identity, float(row["rotation_angle"]), row["type"]).angle
    for column in ("dft_gb_energy", "dft_wsep_jm2"):
        row[column] = None if row[column] is None else float(row[column])
    if row["dft_c0"]:
        cell = upright(initial)
        cell.wrap(eps=1e-3)
        gaps = np.flatnonzero(np.diff(np.sort(cell.positions[:, 2])) > LAYER_GAP) + 1
        sizes = np.diff([0, *gaps, len(cell)])
        if len(sizes) != 2 * REFERENCE_LAYERS or np.ptp(sizes):
            raise InputError(f"{row['gb_id']} is not {2 * REFERENCE_LAYERS} basal layers")
    # Results name a parent by its element and prototype, so those must settle its lattice.
    for other in known:
        if (other["element"], other["prototype"]) == (row["element"], row["prototype"]):
            if abs(float(other["dft_a0"]) - row["dft_a0"]) > 1e-3:
                raise InputError(f"{row['gb_id']} has another parent than {other['gb_id']}")
            row["dft_a0"], row["dft_c0"] = other["dft_a0"], other["dft_c0"]
            return
