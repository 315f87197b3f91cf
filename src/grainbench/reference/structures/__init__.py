"""Read users' structure files, and find the grains and the crystal in them."""
