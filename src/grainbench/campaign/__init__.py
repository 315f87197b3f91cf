"""Plan, run and score any track, naming none."""
