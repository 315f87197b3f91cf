# Account, partitions, QOS, GPU type, the cap on jobs and `module load` are set in one place:
# the `slurm:` block of the campaign's config. See docs/cluster.md.
executor: slurm
jobs: unlimited
latency-wait: 60
