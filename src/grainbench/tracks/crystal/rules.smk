use rule relax_bulk as measure_crystals with:
    input:
        lattices=files.needed("bulk"),
    output:
        crystals=files.shard("crystal"),


rule score_crystal:
    input:
        lattices=files.all_shards("bulk"),
        crystals=files.all_shards("crystal"),
        surfaces=files.all_shards("cleavage"),
    output:
        rows=temp(files.rows("crystal")),
        scores=temp(files.scores("crystal")),
    log:
        "results/logs/score_crystal.log",
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    shell:
        campaign.command + " --tabulate crystal --score crystal >{log:q} 2>&1"
