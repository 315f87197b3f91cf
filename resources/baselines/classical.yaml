# EMT, and the EAM files of Debian's lammps-data: each single-element one, and an alloy's for a metal
# that has no other. Citations are from the files' headers.
protocols: [zero, shifted, hybrid, dft_start, best]
boundaries: [gbdb, gbdb-tilts, zr, fe]
segregation_corpora: [zr]
potentials:
  - emt
  - name: eam-Ag_u3
    adapter: eam
    path: /usr/share/lammps/potentials/Ag_u3.eam
    theory: empirical
    citation: Foiles et al., Phys. Rev. B 33 (1986) 7983
  - name: eam-Al_jnp
    adapter: eam
    path: /usr/share/lammps/potentials/Al_jnp.eam
    theory: empirical
    citation: Jacobsen, Nørskov and Puska, Phys. Rev. B 35 (1987) 7423
  - name: eam-Al_mm
    adapter: eam
    path: /usr/share/lammps/potentials/Al_mm.eam.fs
    theory: empirical
    citation: M. I. Mendelev; the file cites no paper
  - name: eam-Al_zhou
    adapter: eam
    path: /usr/share/lammps/potentials/Al_zhou.eam.alloy
    theory: empirical
    citation: Zhou et al., Acta Mater. 49 (2001) 4005
  - name: eam-Au_u3
    adapter: eam
    path: /usr/share/lammps/potentials/Au_u3.eam
    theory: empirical
    citation: Foiles et al., Phys. Rev. B 33 (1986) 7983
  - name: eam-CoAl
    adapter: eam
    path: /usr/share/lammps/potentials/CoAl.eam.alloy
    theory: empirical
    citation: Vailhe and Farkas, J. Mater. Res. 12 (1997) 2559
    elements: [Co]
  - name: eam-Cu_mishin1
    adapter: eam
    path: /usr/share/lammps/potentials/Cu_mishin1.eam.alloy
    theory: empirical
    citation: Mishin et al., Phys. Rev. B 63 (2001) 224106
  - name: eam-Cu_smf7
    adapter: eam
    path: /usr/share/lammps/potentials/Cu_smf7.eam
    theory: empirical
    citation: Foiles, Phys. Rev. B 32 (1985) 7685
  - name: eam-Cu_u3
    adapter: eam
    path: /usr/share/lammps/potentials/Cu_u3.eam
    theory: empirical
    citation: Foiles et al., Phys. Rev. B 33 (1986) 7983
  - name: eam-Cu_u6
    adapter: eam
    path: /usr/share/lammps/potentials/Cu_u6.eam
    theory: empirical
    citation: Adams et al., J. Mater. Res. 4 (1989) 102
  - name: eam-Cu_zhou
    adapter: eam
    path: /usr/share/lammps/potentials/Cu_zhou.eam.alloy
    theory: empirical
    citation: Zhou et al., Acta Mater. 49 (2001) 4005
  - name: eam-CuTa
    adapter: eam
    path: /usr/share/lammps/potentials/CuTa.eam.alloy
    theory: empirical
    citation: Zhou, Johnson and Wadley, Phys. Rev. B 69 (2004) 144113
    elements: [Ta]
  - name: eam-Fe_mm
    adapter: eam
    path: /usr/share/lammps/potentials/Fe_mm.eam.fs
    theory: empirical
    citation: Mendelev et al., Phil. Mag. 83 (2003) 3977
  - name: eam-Mg_mm
    adapter: eam
    path: /usr/share/lammps/potentials/Mg_mm.eam.fs
    theory: empirical
    citation: Sun et al., Phys. Rev. B 73 (2006) 024116
  - name: eam-Ni_smf7
    adapter: eam
    path: /usr/share/lammps/potentials/Ni_smf7.eam
    theory: empirical
    citation: Foiles, Phys. Rev. B 32 (1985) 7685
  - name: eam-Ni_u3
    adapter: eam
    path: /usr/share/lammps/potentials/Ni_u3.eam
    theory: empirical
    citation: Foiles et al., Phys. Rev. B 33 (1986) 7983
  - name: eam-Pd_u3
    adapter: eam
    path: /usr/share/lammps/potentials/Pd_u3.eam
    theory: empirical
    citation: Foiles et al., Phys. Rev. B 33 (1986) 7983
  - name: eam-Pt_u3
    adapter: eam
    path: /usr/share/lammps/potentials/Pt_u3.eam
    theory: empirical
    citation: Foiles et al., Phys. Rev. B 33 (1986) 7983
  - name: eam-VFe_mm
    adapter: eam
    path: /usr/share/lammps/potentials/VFe_mm.eam.fs
    theory: empirical
    citation: M. I. Mendelev; the file cites no paper
    elements: [V]
  - name: eam-W_zhou
    adapter: eam
    path: /usr/share/lammps/potentials/W_zhou.eam.alloy
    theory: empirical
    citation: Zhou et al., Acta Mater. 49 (2001) 4005
  - name: eam-Zr_mm
    adapter: eam
    path: /usr/share/lammps/potentials/Zr_mm.eam.fs
    theory: empirical
    citation: Mendelev and Ackland, Phil. Mag. Lett. 87 (2007) 349
