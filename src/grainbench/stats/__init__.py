"""Scores, intervals and comparisons, computed from tables in the same way for every track."""
