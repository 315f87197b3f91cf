"""Trials of one boundary's structure, for the protocols `stable` and `search`."""
