"""Lengths are in Å, energies in eV, and energies per area in J/m²."""

JM2_PER_EV_A2 = 16.02176565
