"""Results of real runs that ship with the package, for a first run to be compared with."""
