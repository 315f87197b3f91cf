"""Before a run: read the config, refuse bad input, and say what the work will cost."""
