"""Results of real runs that ship with the package, so that a first run has rivals."""
