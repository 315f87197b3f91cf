# Run with: grainbench run --config config.yaml
# Paths are relative to this file. Results go to ./results.

potentials:
  # ASE's effective-medium theory: quick, and needs no file. `grainbench list` shows the other names.
  - emt
  # - chgnet-0.3.0
  # - {name: my-eam, adapter: eam, path: Cu.eam.alloy}
  # - {name: my-mace, adapter: mace, path: tuned.model, head: pbe, python: venv/bin/python}
  # - {name: my-calculator, adapter: ase, factory: "my_module:make", elements: [Cu], files: [weights.pt]}

# Your own boundaries, as CSV or Excel. Without this line, the built-in set is used.
# `grainbench boundaries --element Cu --axis 110 --max-sigma 19` lists more in the same form.
boundaries: boundaries.csv

# Only some of the boundaries. The keys are elements, family, sigma, type and ids.
# select: {sigma: [3, 5], type: [tilt]}

# The rest shows the defaults.
# tracks: [energy, separation, crystal]
# protocols: [zero, shifted, hybrid]   # and stable, for a boundary with no DFT value; also best and search
# method:
#   grain_thickness: 15     # Å; thinner grains are not scored
#   grid: 20                # in-plane shifts along each vector
#   merge_ratio: 0.7        # of the bond length
#   fmax: 0.01              # eV/Å
#   max_steps: 600
#   gamma_window: [-1, 10]  # J/m²; a result outside it is not scored
#   max_atoms: 5000         # a larger cell is refused
