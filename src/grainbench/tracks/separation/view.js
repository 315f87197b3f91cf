// The separation track's parts of the report.

TRACKS.separation = { cells: { uncleaved: "Uncleaved, for W_sep", cleaved: "Cleaved" } };
