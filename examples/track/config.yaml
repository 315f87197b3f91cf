# A track from a file, beside those that ship. See docs/development.md.
potentials: [emt]
select: {elements: [Al, Ni, Cu, Pd, Ag, Pt, Au]}
tracks: [pressure_track.py]
