"""Read a MACE file's heads and elements without PyTorch, so that planning imports no model."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from ase.data import chemical_symbols


class _Placeholder(dict[Any, Any]):
    """A stand-in for every class and function in the pickle, which keeps its arguments and runs nothing."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *args: Any) -> "_Placeholder":
        return _Placeholder(*args)

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def append(self, item: Any) -> None:
        pass

    def extend(self, items: Any) -> None:
        pass


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _Placeholder

    def persistent_load(self, identity: Any) -> Any:
        return identity


def describe(path: Path) -> dict[str, list[str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is not None:
                raise ValueError("its checksum is wrong")
            folder = archive.namelist()[0].split("/")[0]
            model = _Reader(archive.open(f"{folder}/data.pkl")).load().state
            (_, _, storage, *_), offset, (count,), *_ = model["_buffers"]["atomic_numbers"].args
            numbers = np.frombuffer(archive.read(f"{folder}/data/{storage}"), "<i8")[offset : offset + count]
    except zipfile.BadZipFile as error:
        raise ValueError("it is not a complete PyTorch file") from error
    except (AttributeError, KeyError, TypeError, IndexError, pickle.UnpicklingError) as error:
        raise ValueError(
            "it holds no whole model; give the .model file, not a checkpoint or an export"
        ) from error
    return {
        "heads": list(model.get("heads", ["Default"])),
        "elements": [chemical_symbols[z] for z in numbers],
    }
