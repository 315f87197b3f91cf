"""From a config entry to a loaded model."""
