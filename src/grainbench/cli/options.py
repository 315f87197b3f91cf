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


def plan_for(config: Path | None, to_read: bool = True) -> "Plan":
    """`to_read` takes an earlier release's folder as it is. Otherwise the plan is that of the next run."""
    from grainbench.campaign.plan import LATEST_PLAN, Plan, last_plan
    from grainbench.campaign.planning.from_config import make_plan

    if config is not None:
        last = last_plan() if to_read else None
        return make_plan(config, as_stored=bool(last and last.as_stored))
    if not LATEST_PLAN.exists():
        raise InputError(
            "no campaign has run in this folder; go to the one that holds results/, or give --config"
        )
    return Plan.load(LATEST_PLAN)
