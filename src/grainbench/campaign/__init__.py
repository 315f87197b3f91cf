"""What the Snakemake rules call: the plan, its jobs and its result tables."""
