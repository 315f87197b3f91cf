"""The crystal track: the perfect crystal and its simplest defects, which say why a boundary is wrong."""
