"""Any ASE calculator, from a function or class of the user's."""

import inspect
import sys
from functools import reduce
from importlib import import_module
from typing import Any

from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model


def load(spec: ModelSpec) -> Model:
    assert spec.factory is not None
    module, name = spec.factory.split(":")
    sys.path.insert(0, spec.directory)
    # Python reuses bytecode if the source keeps its size and its time to the second. An edit that
    # changed the fingerprint could then be ignored, so no bytecode is written.
    sys.dont_write_bytecode = True
    factory: Any = reduce(getattr, name.split("."), import_module(module))
    kwargs = dict(spec.kwargs)
    if spec.device != "auto" and "device" in inspect.signature(factory).parameters:
        kwargs.setdefault("device", spec.device)
    calculator = factory(**kwargs)
    if not hasattr(calculator, "get_potential_energy"):
        raise TypeError(f"{spec.factory} returned a {type(calculator).__name__}, not an ASE calculator")
    return Model(calculator, device=spec.device)
