"""An hcp twin, from its element and its plane as people write it."""

from collections.abc import Iterable

from grainbench.core.boundary import Boundary, Indices, Parent
from grainbench.core.errors import InputError
from grainbench.geometry.cells import plane_area
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.twins import TWIN_PLANES, twin_layer
from grainbench.reference.structures.parents import find_parent
from grainbench.reference.tables.notation import index_readings


def named_twin(element: str, plane_text: str, known: Iterable[Parent]) -> Boundary:
    parent = find_parent(element, "hcp", known)
    families = {_family(reading) for reading in index_readings("twin", plane_text, (4,))[0]}
    plane = next((plane for plane in TWIN_PLANES if _family(plane) in families), None)
    if plane is None:
        built = ", ".join(f"{{{''.join(map(str, plane))}}}" for plane in TWIN_PLANES)
        raise InputError(f"the twin {plane_text!r:.40} is not built; these are: {built}")
    return Boundary(
        gb_id=f"{parent.item}_twin_{''.join(map(str, plane)).replace('-', 'm')}",
        parent=parent,
        sigma=None,
        type="twin",
        rotation_axis=(),
        rotation_angle=None,
        gb_plane=plane,
        join_plane=plane,
        area=round(plane_area(twin_layer(Crystal.of(parent), plane)), 6),
    )


def _family(plane: Indices) -> Indices:
    """The plane's indices without order or sign, since papers often lose the bar, as in {1012}."""
    return *sorted(map(abs, plane[:3])), abs(plane[3])
