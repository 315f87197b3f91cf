# The stages that every track may build on. A job's shard is named by a hash of all that it depends on.


rule relax_bulk:
    output:
        lattices=files.shard("bulk"),
    log:
        files.job_log,
    retries: campaign.retries
    threads: 1
    resources:
        **campaign.job_resources(),
    shell:
        campaign.command
        + " --shard {output:q} --attempt {resources.attempt} --threads {threads} >{log:q} 2>&1"


use rule relax_bulk as build_boundaries with:
    input:
        lattices=files.needed("bulk"),
    output:
        bicrystals=files.shard("build"),
