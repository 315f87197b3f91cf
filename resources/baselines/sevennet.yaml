potentials: [sevennet-0]
