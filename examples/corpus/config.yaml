# EMT made this corpus's values, so it should score an error of nought.
potentials: [emt]
tracks: [separation]
corpora:
  - {table: table.csv, structures: structures.extxyz}
