# One job joins the pairs and scores both tracks, so the tables always describe the same campaign.
rule score_campaign:
    input:
        campaign.all_shards(),
    output:
        campaign.tables,
        campaign.plan.scored_stamp,
    log:
        "results/logs/score.log",
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    params:
        plan=campaign.plan.digest,
    shell:
        campaign.command + " >{log:q} 2>&1"


rule build_report:
    input:
        campaign.tables,
        campaign.plan.scored_stamp,
    output:
        campaign.report_files,
    log:
        "results/logs/report.log",
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    shell:
        campaign.command + " --report >{log:q} 2>&1"
