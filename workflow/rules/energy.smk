# A shard's name says what it holds, so a newer input never outdates it: inputs only set the order.


rule relax_bulk:
    input:
        ancient(campaign.upstream),
    output:
        campaign.shard("bulk"),
    log:
        campaign.log("bulk"),
    retries: campaign.retries
    threads: 1
    resources:
        **campaign.job_resources(),
    shell:
        campaign.command
        + " --shard {output:q} --attempt {resources.attempt} --threads {threads} >{log:q} 2>&1"


use rule relax_bulk as build_boundaries with:
    output:
        campaign.shard("build"),
    log:
        campaign.log("build"),


use rule relax_bulk as scan_shifts with:
    output:
        campaign.shard("scan"),
    log:
        campaign.log("scan"),


use rule relax_bulk as relax_boundaries with:
    output:
        campaign.shard("relax"),
    log:
        campaign.log("relax"),
