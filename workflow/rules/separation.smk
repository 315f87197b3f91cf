use rule relax_bulk as relax_cleavage with:
    output:
        campaign.shard("cleavage"),
    log:
        campaign.log("cleavage"),
