# Model families (one per adapter) and the potentials that a config can use by name.
families:
  emt: {package: ase, neural: false}
  eam: {package: matscipy, neural: false}
  ase: {package: ase, neural: false}
  chgnet: {package: chgnet, environment: chgnet, neural: true}
  mace: {package: mace-torch, environment: mace, neural: true, dtype: float64, heads: true}

potentials:
  emt:
    adapter: emt
    elements: Al Ni Cu Pd Ag Pt Au
    theory: empirical
    training_set: measured bulk properties
    licence: LGPL-2.1-or-later
    citation: Jacobsen, Stoltze and Nørskov, Surf. Sci. 366 (1996) 394
    tested: run
  chgnet-0.3.0:
    adapter: chgnet
    checkpoint: "0.3.0"
    weights_sha256: d14ab7c0f093efe64b60a7bcd540bca10e74fb7f46c86108a079af60524659d1
    elements: H-Bi Ac-Pu
    theory: PBE
    training_set: MPtrj
    licence: BSD-3-Clause
    citation: Deng et al., Nat. Mach. Intell. 5 (2023) 1031
    tested: run
