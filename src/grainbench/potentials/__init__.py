"""From a config entry to a fingerprint, and to a model in its own process."""
