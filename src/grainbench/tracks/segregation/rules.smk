use rule relax_bulk as find_sites with:
    input:
        bicrystals=files.needed("build"),
        boundaries=files.needed("relax", "stable"),
    output:
        sites=files.shard("sites"),


use rule relax_bulk as relax_solutes with:
    input:
        lattices=files.needed("bulk"),
        sites=files.needed("sites"),
    output:
        energies=files.shard("spectrum", "frame"),


rule score_segregation:
    input:
        sites=files.all_shards("sites"),
        energies=files.all_shards("spectrum", "frame"),
    output:
        rows=temp(files.rows("segregation")),
        scores=temp(files.scores("segregation")),
    log:
        "results/logs/score_segregation.log",
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    shell:
        campaign.command + " --tabulate segregation --score segregation >{log:q} 2>&1"
