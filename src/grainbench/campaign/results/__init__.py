"""After a run: score the results, write their tables, and read, gate or merge a results folder."""
