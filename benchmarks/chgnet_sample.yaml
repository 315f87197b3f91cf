# Stiff and soft metals of each family.
potentials: [chgnet-0.3.0]
select: {elements: [Cu, W, Fe, K, Pb, Ca, Ti, Zr, Mg]}
