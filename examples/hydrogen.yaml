# Does hydrogen go to a boundary of nickel, and weaken it? Copy the potential's file from LAMMPS to beside this one.
potentials:
  - {name: NiAlH, adapter: eam, path: NiAlH_jea.eam.alloy}
select: {ids: [Ni_fcc_S5_tilt_100_0m1m3]}
tracks: [segregation]
solutes: [H]
segregation: {temperature: 600, concentration: 0.1 at.%}
