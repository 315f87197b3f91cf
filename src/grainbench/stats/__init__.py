"""Tables in, tables out: scores, intervals and comparisons, for every track alike."""
