potentials: [chgnet-0.3.0]
