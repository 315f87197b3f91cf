# Cells for benchmarks/rivals.py.
potentials: [chgnet-0.3.0]
select: {elements: [Cu, W], sigma: [3, 5]}
