"""The Python interface. Use it as `grainbench.evaluate` and so on."""

from grainbench.api.evaluation import CalculationError, Evaluation, evaluate, make_boundary
from grainbench.api.tables import Results, load_reference, load_results
from grainbench.core.boundary import Boundary
from grainbench.core.errors import InputError

__all__ = [
    "Boundary",
    "CalculationError",
    "Evaluation",
    "InputError",
    "Results",
    "evaluate",
    "load_reference",
    "load_results",
    "make_boundary",
]
