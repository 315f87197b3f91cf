# γ against the misorientation, for the symmetric tilts of copper about two axes.
potentials:
  - {name: Mishin-Cu, adapter: eam, path: Cu_mishin1.eam.alloy}   # comes with LAMMPS
boundaries:
  - {element: Cu, axis: 100, max_sigma: 41}
  - {element: Cu, axis: 110, max_sigma: 43}
protocols: [stable]
tracks: [energy]
