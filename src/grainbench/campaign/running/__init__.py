"""During a run: compute one job, report progress, and retry failures."""
