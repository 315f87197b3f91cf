# Cells for benchmarks/rivals.py.
potentials: [sevennet-0]
select: {elements: [Cu, W], sigma: [3, 5]}
