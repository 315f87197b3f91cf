"""How requests and results cross between a job and its model's process.

Both ends run the same grainbench, so its classes are pickled. Their NumPy and ASE may differ, so arrays and
cells travel as plain values.
"""

import io
import pickle
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
from ase import Atoms

from grainbench.core.results import Json, Result

_PROTOCOL = 5  # Python 3.10's newest


class Reply(NamedTuple):
    ended: dict[int, Result]
    imported: Mapping[str, str]  # digests of the user's code that was imported since the last reply


def send(message: object, connection: Connection) -> None:
    """Send a message, which the other end reads with `recv`."""
    data = io.BytesIO()
    _Pickler(data, _PROTOCOL).dump(message)
    connection.send_bytes(data.getbuffer())


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Atoms):
            constraints = [constraint.todict() for constraint in value.constraints]
            return _atoms, (value.arrays, value.cell.array, value.pbc, constraints)
        if isinstance(value, np.ndarray):
            return _array, (value.tobytes(), value.dtype.str, value.shape)
        if isinstance(value, np.generic):
            return type(value.item()), (value.item(),)
        return NotImplemented


def _array(data: bytes, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.frombuffer(data, dtype).reshape(shape).copy()


def _atoms(
    arrays: dict[str, np.ndarray], cell: np.ndarray, pbc: np.ndarray, constraints: list[Json]
) -> Atoms:
    atoms = Atoms(arrays["numbers"], cell=cell, pbc=pbc)
    atoms.arrays.update({name: array.copy() for name, array in arrays.items()})
    if constraints:
        from ase.constraints import dict2constraint  # loads SciPy

        atoms.set_constraint([dict2constraint(constraint) for constraint in constraints])
    return atoms
