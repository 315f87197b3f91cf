"""One offline page that says which potential to trust, and the tables behind it."""
