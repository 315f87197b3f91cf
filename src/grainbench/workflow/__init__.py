"""The code that the Snakefile calls, and the code that starts Snakemake."""
