# The rules for tracks in a user's own files.


use rule relax_bulk as compute_stage with:
    input:
        needed=files.needed(),
    output:
        results=files.shard(*files.outside_stages),


rule score_track:
    input:
        results=files.shards_of_track,
    output:
        rows=temp(files.rows("{track}")),
        scores=temp(files.scores("{track}")),
    log:
        "results/logs/score_{track}.log",
    wildcard_constraints:
        track=files.outside_tracks,
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    shell:
        campaign.command + " --tabulate {wildcards.track} --score {wildcards.track} >{log:q} 2>&1"
