"""Find the code that a model really runs, including what planning could not see in its source."""

import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import Any

from grainbench.core.hashing import sha256_of
from grainbench.runtime.server import inspection

FILE, DISTRIBUTION = "file:", "package:"
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"), "<frozen")


class ImportWatch:
    """Records every file that this process runs from now on, however the file is imported."""

    def __init__(self, directory: str, fingerprinted: Iterable[str], packages: Iterable[str]) -> None:
        self.directory = Path(directory).resolve()
        self._fingerprinted = {Path(path).resolve() for path in fingerprinted}
        self._started = time.time()
        self._runs: dict[str, bool] = {}  # by file, whether the user's own code imported it
        self._packages = set(packages)
        self._reported: set[str] = set()
        sys.addaudithook(self._on_audit_event)

    def news(self) -> dict[str, str]:
        """The digest of each file and package that has not been reported yet."""
        runs, self._runs = self._runs, {}
        found: dict[str, str] = {}
        for name, asked in runs.items():
            if not inspection.is_installed(name):
                found |= self._users_file(Path(name), asked)
            elif asked:
                self._packages.update(inspection.distributions_of(name))
        new = [name for name in self._packages if DISTRIBUTION + name not in self._reported]
        found |= {DISTRIBUTION + name: held for name, held in inspection.contents(new).items() if held}
        self._reported.update(DISTRIBUTION + name for name in new)
        return found

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        # An `import` event names a file only for a compiled module.
        if event == "exec" or (event == "import" and arguments[1]):
            name = getattr(arguments[0], "co_filename", "") if event == "exec" else arguments[1]
            if not name.startswith("<") and name not in self._runs:
                self._runs[name] = _is_users_code(_importing_file(sys._getframe(1)))

    def _users_file(self, path: Path, asked: bool) -> dict[str, str]:
        if (
            not (_is_users_code(str(path)) and path.is_file())
            or (path := path.resolve()) in self._fingerprinted
        ):
            return {}
        # Libraries such as PyTorch write modules of their own, and keep some in caches off the path.
        if self._started <= path.stat().st_mtime <= time.time() or not (asked or _is_importable(path)):
            return {}
        # A folder that is moved keeps its results.
        name = path.relative_to(self.directory) if path.is_relative_to(self.directory) else path
        return {f"{FILE}{name}": sha256_of(path)}


def _importing_file(frame: FrameType | None) -> str:
    """The file of the nearest caller that is not Python's own machinery."""
    while frame and _is_standard(frame.f_code.co_filename):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else "<none>"


def _is_standard(name: str) -> bool:
    return name.startswith(_STANDARD_LIBRARY) and not inspection.is_installed(name)


def _is_users_code(name: str) -> bool:
    """Whether a file is the user's code. A cluster may keep libraries in a folder of any name."""
    libraries = (sys.modules.get(top) for top in inspection.INFRASTRUCTURE | inspection.FRAMEWORKS)
    folders = (f"{folder}/" for module in libraries for folder in getattr(module, "__path__", ()))
    return not (name.startswith(("<", *folders)) or _is_standard(name) or inspection.is_installed(name))


def _is_importable(path: Path) -> bool:
    folders = (Path(folder).resolve() for folder in sys.path)
    within = (path.parent.relative_to(folder).parts for folder in folders if path.is_relative_to(folder))
    top = (Path(file).resolve().parent for file in _top_level_packages())
    return any(all(map(str.isidentifier, parts)) for parts in within) or any(map(path.is_relative_to, top))


def _top_level_packages() -> Iterable[str]:
    """Each loaded package's `__init__.py`. An editable install is found by its hook, not on the path."""
    files = (
        getattr(module, "__dict__", {}).get("__file__")
        for name, module in list(sys.modules.items())
        if "." not in name
    )
    return (file for file in files if isinstance(file, str) and file.endswith("__init__.py"))
