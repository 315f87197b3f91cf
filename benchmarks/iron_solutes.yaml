# The neural models' scores in docs/findings.md. Add `table:` if you have downloaded the authors' file.
potentials: [chgnet-0.3.0, sevennet-0]
tracks: [segregation]
segregation_corpora:
  - name: fe-solutes
    solutes: [P, S, Cr, Mn, Ni, Mo]
    boundaries: [Fe-S3-112, Fe-S5-310, Fe-S11-332]
