"""Bicrystals, shifts, merging and cleaving. Nothing here depends on a potential."""

import os

# spglib's C library prints a line for each tolerance that fails, as many do with thermal noise.
os.environ.setdefault("SPGLIB_WARNING", "OFF")
