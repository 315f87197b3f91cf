# Two tracks from files, beside those that ship. See docs/development.md.
potentials: [emt]
select: {elements: [Al, Ni, Cu, Pd, Ag, Pt, Au]}
tracks: [pressure_track.py, opening_track.py]
