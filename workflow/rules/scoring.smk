# One job publishes every track's tables, so they always describe the same campaign.
rule score_campaign:
    input:
        lattices=files.all_shards("bulk"),
        drafts=files.every_tracks_drafts,
    output:
        # The earlier tables stay until the new ones are complete.
        tables=update(files.tables),
        stamp=files.stamp,
    log:
        "results/logs/score.log",
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    shell:
        campaign.command + " --publish >{log:q} 2>&1"


rule build_report:
    input:
        tables=files.tables,
        stamp=files.stamp,
    output:
        report=files.report,
    log:
        "results/logs/report.log",
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    shell:
        campaign.command + " --report >{log:q} 2>&1"
