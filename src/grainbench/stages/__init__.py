"""The steps that several tracks need: the crystal, and a boundary built, scanned, relaxed and cleaved."""
