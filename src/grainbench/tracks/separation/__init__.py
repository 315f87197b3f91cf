"""The separation track: the work to cleave a boundary into two surfaces."""
