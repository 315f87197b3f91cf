"""Score interatomic potentials against DFT at grain boundaries.

This file is also imported inside models' environments, so it imports nothing itself.
"""

__version__ = "0.1.0"
