"""Bicrystals, shifts, merging and cleaving. Knows no potential."""

import os

# spglib's C library prints a line for each tolerance that it tries in vain, as it does on a warm cell.
os.environ.setdefault("SPGLIB_WARNING", "OFF")
