# The elements that are shipped.
potentials: [sevennet-0]
select: {elements: [Ag, Al, Cu, Fe, Mo, Ni, Ti, W]}
