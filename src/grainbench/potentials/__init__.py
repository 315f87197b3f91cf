"""Turn a config entry into a fingerprint, and into a model that runs in its own process."""
