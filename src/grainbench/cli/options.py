"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grainbench.core.errors import InputError
from grainbench.core.paths import ROOT

if TYPE_CHECKING:
    from grainbench.campaign.plan import Plan

QUICK = ROOT / "config" / "quick.yaml"
ConfigOption = Annotated[
    Path, typer.Option("--config", "--configfile", help="The campaign.", show_default="the quick campaign")
]
ResultsOption = Annotated[Path, typer.Option("--results", help="The results folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PotentialsOption = Annotated[
    list[str] | None, typer.Option("--potential", help="Repeatable.", show_default="all")
]
LastConfigOption = Annotated[
    Path | None,
    typer.Option("--config", "--configfile", help="The campaign.", show_default="the last one run here"),
]


def plan_for(config: Path | None) -> "Plan":
    from grainbench.campaign.plan import LATEST_PLAN, Plan
    from grainbench.campaign.planning.from_config import make_plan

    if config is not None:
        return make_plan(config)
    if not LATEST_PLAN.exists():
        raise InputError(
            "no campaign has run in this folder; go to the one that holds results/, or give --config"
        )
    return Plan.load(LATEST_PLAN)
