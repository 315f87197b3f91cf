"""An atomic cluster expansion's .yace or .ace file, in a LAMMPS that has the ML-PACE package."""

import re
from pathlib import Path

from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model

# Either kind of YAML list, or an .ace file's words. A YAML parser would read megabytes of coefficients.
_ELEMENTS = re.compile(rb"^elements:(\s*\[.*?\]|(?:\s+-[^\n]*)+|[^\n]*)", re.M | re.S)


def describe(path: Path) -> dict[str, list[str]]:
    # LAMMPS tells the format from the name.
    if path.suffix not in (".yace", ".ace"):
        raise ValueError("its name must end in .yace or .ace; pace_yaml2yace converts pacemaker's .yaml")
    listed = _ELEMENTS.search(path.read_bytes())
    if not listed or not (elements := re.findall(rb"\w+", re.sub(b"#.*", b"", listed[1]))):
        raise ValueError("it lists no elements")
    return {"elements": [symbol.decode() for symbol in elements]}


def load(spec: ModelSpec) -> Model:
    from grainbench.runtime.adapters.lammps import PairStyle  # planning reads this module, without LAMMPS

    weights = Path(spec.directory, str(spec.path)).absolute()
    elements = describe(weights)["elements"]
    commands = ["pair_style pace product", f'pair_coeff * * "{weights.name}" {" ".join(elements)}']
    return Model(PairStyle(elements, commands, weights.parent), weights=weights, elements=elements)
