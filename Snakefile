# Writes ./results:
#   report.html                         the report; see docs/report.md
#   *.csv, *.parquet, campaign.json     the tables; see docs/outputs.md
#   store/<fingerprint>/journals/       every result as it finished; no rule's output, so it survives a kill
#   store/<fingerprint>/shards/         a Parquet file per job, named by a hash of all that it depends on
#   logs/<fingerprint>/                 a log per job
#
# With no --configfile, the campaign is config/quick.yaml.

from snakemake.utils import min_version

from grainbench.tracks.catalogue import RULE_FILES
from grainbench.workflow.campaign import Campaign

min_version("9.27")
campaign = Campaign(workflow)
files = campaign.files
shell.prefix(campaign.shell_prefix)


wildcard_constraints:
    potential=r"[a-z]+-[0-9a-f]+",
    group=r"\w+",
    hash=r"[0-9a-f]+",


rule all:
    input:
        files.tables,
        files.stamp,
        files.report,


include: "workflow/rules/shared.smk"


# src/grainbench/tracks/<track>/rules.smk, for each track in that folder's catalogue.py
for track_rules in RULE_FILES:

    include: track_rules


include: "workflow/rules/outside.smk"
include: "workflow/rules/scoring.smk"


onstart:
    campaign.start()


onsuccess:
    campaign.finish()


onerror:
    campaign.finish(failed=True)
