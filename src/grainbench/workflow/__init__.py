"""What Snakemake calls, and what calls Snakemake."""
