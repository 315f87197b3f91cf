"""Short, stable digests for keys and file names."""

import hashlib
import json
from pathlib import Path


def digest(*parts: object) -> str:
    """80 bits of the SHA-256 of `parts`, which must be expressible as JSON."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def sha256_of(path: Path) -> str:
    hashed = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            hashed.update(block)
    return hashed.hexdigest()
