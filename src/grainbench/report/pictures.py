"""γ-surfaces and side views of cells, small enough to embed."""

import numpy as np

from grainbench.core.results import Record, decode
from grainbench.simulate.tasks import STARTS

PICTURED = ("scan", *STARTS, "uncleaved", "cleaved")


def picture_of(record: Record) -> Record | None:
    """None where a result kept nothing to show."""
    if "surface" in record:
        surface = [None if gamma is None else round(gamma, 3) for gamma in record["surface"]]
        return {"surface": surface, "shift": [record["shift_a"], record["shift_b"]]}
    if "structure" not in record:
        return None
    atoms = decode(record["structure"])
    if not (np.isfinite(atoms.positions).all() and np.isfinite(atoms.cell.array).all()):
        return None
    along, other = sorted(atoms.cell.array[:2], key=np.linalg.norm)
    across = np.cross([0, 0, 1], along) / np.linalg.norm(along)
    period = abs(other @ across)
    # One boundary lies on the cell's face; starting a quarter of the way up shows both whole.
    positions = atoms.get_positions(wrap=True, center=(0.5, 0.5, 0.75))
    return {
        "normal": (positions[:, 2] - atoms.cell[2, 2] / 4).round(2).tolist(),
        "across": (positions @ across % period).round(2).tolist(),
        "period": round(float(period), 3),
        "grain": record["structure"].get("grain"),
        "error": record["error"],
    }
