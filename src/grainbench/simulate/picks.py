"""One boundary's answers, from its records. `scoring` does the same for whole tables."""

from grainbench.core.boundary import Boundary
from grainbench.core.errors import NONE
from grainbench.core.results import Record
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.simulate.study import Study
from grainbench.simulate.tasks import Task, starts_for


def picked_start(study: Study, boundary: Boundary, protocol: str) -> str:
    """The relaxation that a protocol reports. Where none counts for `best`, that is `zero`."""
    starts = starts_for(boundary, (protocol,))
    if protocol != "best":
        return starts[0]
    low, high = study.method.gamma_window
    converged = study.result(Task("build", boundary)).get("build_variant") == "standard"
    records = {start: study.result(Task(start, boundary)) for start in starts}
    gammas = {
        start: record["gamma"]
        for start, record in records.items()
        if record["error"] == NONE and low <= record["gamma"] <= high and (converged or start == "dft_start")
    }
    return min(gammas, key=gammas.__getitem__, default="zero")


def work_of_separation(uncleaved: Record, cleaved: Record, n_planes: float) -> float | None:
    """None unless both cells have an energy."""
    if "energy" not in uncleaved or "energy" not in cleaved:
        return None
    return float((cleaved["energy"] - uncleaved["energy"]) * (JM2_PER_EV_A2 / (n_planes * uncleaved["area"])))
