"""All that runs in a model's own process, which may be Python 3.10 with only NumPy, SciPy and ASE."""
