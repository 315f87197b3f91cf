use rule relax_bulk as relax_cleavage with:
    input:
        lattices=files.needed("bulk"),
        # A user's boundary is cleaved from its build, and its relaxation serves as the uncleaved cell.
        bicrystals=files.needed("build"),
        boundaries=files.needed("relax"),
    output:
        cells=files.shard("cleavage", "corpus"),


use rule relax_bulk as cleave_stable with:
    input:
        lattices=files.needed("bulk"),
        slabs=files.needed("cleavage"),
        boundaries=files.needed("stable"),
    output:
        cells=files.shard("fracture"),


rule join_pairs:
    input:
        lattices=files.all_shards("bulk"),
        cells=files.all_shards("cleavage", "fracture", "corpus"),
    output:
        pairs=temp(files.rows("separation")),
    log:
        "results/logs/join_pairs.log",
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    shell:
        campaign.command + " --tabulate separation >{log:q} 2>&1"


rule score_separation:
    input:
        pairs=files.rows("separation"),
    output:
        scores=temp(files.scores("separation")),
    log:
        "results/logs/score_separation.log",
    retries: campaign.retries
    resources:
        **campaign.site_resources(),
    shell:
        campaign.command + " --score separation >{log:q} 2>&1"
