# Snakemake always applies this file, key by key over any --profile. So it must never set
# default-resources, or it would drop a site's account.
keep-going: true
# The store knows what is stale. An edited command or a wider selection must not rerun a shard.
rerun-triggers: [mtime, params]
# A killed run resumes by itself: shards are written whole, and the campaign has a lock of its own.
rerun-incomplete: true
nolock: true
scheduler: greedy
