"""Short, stable digests for keys and file names."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any


def digest(*parts: object) -> str:
    """80 bits of the SHA-256 of `parts`, which must be expressible as JSON."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def contents(value: Any) -> Any:
    """A value as JSON, for a digest. A dataclass omits the fields that it lists as `labels`.

    Fields at their defaults are omitted too, so that adding a field changes no stored key.
    """
    if is_dataclass(value):
        own = (field for field in fields(value) if field.name not in getattr(value, "labels", ()))
        return {f.name: contents(found) for f in own if (found := getattr(value, f.name)) != f.default}
    if isinstance(value, (tuple, list)):
        return list(map(contents, value))
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else value


def sha256_of(path: Path) -> str:
    hashed = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            hashed.update(block)
    return hashed.hexdigest()
