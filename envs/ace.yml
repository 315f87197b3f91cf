# For the ace adapter's `python`. The LAMMPS that pip installs lacks the ML-PACE package.
channels: [conda-forge, nodefaults]
dependencies:
  - lammps=2025.07.22=cpu*
  - python=3.13
  - ase=3.29.0
  - numpy=2.5.4
  - scipy=1.18.1
