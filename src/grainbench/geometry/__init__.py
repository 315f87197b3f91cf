"""Bicrystals, shifts, merging and cleaving. Knows no potential."""
