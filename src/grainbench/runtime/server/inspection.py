"""What an interpreter has installed, and where a factory's source is, without importing either.

Only the standard library is used: this file is also run as a script by users' own interpreters.
"""

from __future__ import annotations

import ast
import hashlib
import json
import sys
import sysconfig
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

_SITES = {"site-packages", "dist-packages"}
# Imported by nearly every factory, and not what defines its model.
INFRASTRUCTURE = {"ase", "numpy", "scipy", "grainbench"}
# Builds of one version of these differ by device, but not in what they compute.
FRAMEWORKS = {"torch", "tensorflow", "jax", "jaxlib"}


@cache
def package_version(package: str) -> str | None:
    try:
        # A local suffix such as +cpu names a build, not a release.
        return metadata.version(package).split("+")[0]
    except metadata.PackageNotFoundError:
        return None


def inspect(packages: list[str], module: str | None, directory: str) -> dict[str, Any]:
    """The versions of `packages`; and the sources of `module`, with the packages that those import."""
    sources: dict[str, str] = {}
    installed: set[str] = set()
    if module and (spec := _locate(module, directory)) and spec.origin:
        sources[module] = spec.origin
        if is_installed(spec.origin):
            installed.add(module.split(".")[0])
        else:
            _follow_imports(spec, directory, sources, installed)
    owners = _owners() if installed else {}
    names = packages + sorted(package for top in installed for package in owners.get(top, []))
    return {
        "versions": {name: package_version(name) for name in names},
        "sources": list(sources.values()),
    }


def contents(packages: list[str]) -> dict[str, str | None]:
    """A digest of each package that distinguishes installs of one version, or None if it is missing."""
    return {name: package_version(name) and _digest(metadata.distribution(name)) for name in packages}


def _digest(distribution: metadata.Distribution) -> str:
    hashed = hashlib.sha256(distribution.version.split("+")[0].encode())
    # An index's builds of one release are alike on every platform. A local build may differ in any file.
    own_build = distribution.read_text("direct_url.json") is not None
    for file in sorted(distribution.files or ()) if distribution.name.lower() not in FRAMEWORKS else ():
        if file.parts[0] == ".." or file.parts[0].endswith(".dist-info"):
            continue
        if file.suffix == ".py" and Path(file.locate()).is_file():
            hashed.update(str(file).encode() + file.read_binary())
        elif own_build and file.hash:
            hashed.update(f"{file} {file.hash.value}".encode())
    return hashed.hexdigest()


def distributions_of(path: str) -> list[str]:
    """The distributions that an installed file may belong to. Infrastructure gives none."""
    parts = Path(path).parts
    top = parts[max(at for at, part in enumerate(parts) if part in _SITES) + 1].split(".")[0]
    return [] if top in INFRASTRUCTURE else list(_owners().get(top, []))


@cache
def _owners() -> Any:
    return metadata.packages_distributions()


def _locate(module: str, directory: str) -> ModuleSpec | None:
    top, *rest = module.split(".")
    # `find_spec` imports the parents of a dotted name, so it is given only the first part.
    spec = PathFinder.find_spec(top, [directory]) or (find_spec(top) if top != "__main__" else None)
    for part in rest:
        if spec is None or spec.submodule_search_locations is None:
            return None
        name, spec = f"{spec.name}.{part}", PathFinder.find_spec(part, list(spec.submodule_search_locations))
        if spec is not None:
            spec.name = name
    return spec


def is_installed(path: str) -> bool:
    return not _SITES.isdisjoint(Path(path).parts)


def _follow_imports(spec: ModuleSpec, directory: str, sources: dict[str, str], installed: set[str]) -> None:
    for name in _imports(spec):
        top = name.split(".")[0]
        if name in sources or top in INFRASTRUCTURE or top in installed:
            continue
        found = _locate(name, directory)
        if found is None or not found.origin or not found.has_location:
            continue
        if is_installed(found.origin):
            installed.add(top)
        elif not found.origin.startswith(sysconfig.get_path("stdlib")):
            sources[name] = found.origin
            _follow_imports(found, directory, sources, installed)


def _imports(spec: ModuleSpec) -> list[str]:
    """Every module that running this one may import, with the packages above them."""
    if not spec.origin or not spec.origin.endswith(".py"):
        return []
    try:
        tree = ast.parse(Path(spec.origin).read_bytes())
    except SyntaxError:
        return []
    names = [spec.name]
    depth = len(spec.parent.split(".")) if spec.parent else 0
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= depth:
            base = resolve_name("." * node.level + (node.module or ""), spec.parent)
            names += [f"{base}.{alias.name}" for alias in node.names]
    dotted = [name.split(".") for name in names]
    return [".".join(parts[:count]) for parts in dotted for count in range(1, len(parts) + 1)]


if __name__ == "__main__":
    sys.path.pop(0)
    function, arguments = json.loads(sys.argv[1])
    print(json.dumps([sys.version_info[:2], globals()[function](*arguments)]))
