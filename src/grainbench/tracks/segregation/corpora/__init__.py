"""Segregation energies from DFT, and a potential's scores on them."""
