"""Short, stable digests for keys and file names."""

import hashlib
import json


def digest(*parts: object) -> str:
    """80 bits of the SHA-256 of `parts`, which must be expressible as JSON."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
