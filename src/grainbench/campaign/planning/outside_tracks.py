"""Check the tracks from a user's own files, before any compute."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from grainbench.campaign.jobs import stages_of
from grainbench.campaign.plan import Plan
from grainbench.campaign.result_files import published_files, report_files
from grainbench.core.errors import InputError
from grainbench.core.stage import Stage
from grainbench.store.shards import schema_of
from grainbench.tracks.catalogue import BUILT_IN


def is_shipped(kind: type) -> bool:
    return kind.__module__.startswith("grainbench.")


def outside_stages(plan: Plan) -> list[Stage[Any, Any]]:
    return [stage for stage in stages_of(plan) if not is_shipped(type(stage))]


def check_outside_tracks(plan: Plan) -> None:
    if not (tracks := [track for track in plan.tracks if not is_shipped(type(track))]):
        return
    stages = outside_stages(plan)
    _check_names("track", [*BUILT_IN, *(track.name for track in tracks)], "[a-z]+")
    _check_names("stage", [*{*_shipped_names(Stage)}, *(stage.name for stage in stages)], "[a-z]+")
    _check_names("part", {task.subject.part for task in plan.tasks}, r"\w+")
    _check_names(
        "quantity", [one.key for track in plan.tracks_with_files for one in track.quantities], r"\w+"
    )
    _check_names("file", [*published_files(plan), *report_files(plan)], r"[\w/-]+\.[a-z]+")
    for stage in stages:
        for name in {field.name for field in fields(stage.result)} - {"structure", *schema_of(stage).names}:
            raise InputError(
                f"tracks: {stage.result.__name__}.{name} cannot be stored; "
                "a result holds float, int, bool and str, lists of them, or None"
            )


def _shipped_names(base: type) -> Iterator[str]:
    kinds: list[type] = base.__subclasses__()
    for kind in filter(is_shipped, kinds):
        yield from [vars(kind)["name"]] if "name" in vars(kind) else []
        yield from _shipped_names(kind)


def _check_names(kind: str, names: Iterable[object], pattern: str) -> None:
    """Refuse repeated or malformed names. Names become paths and keys, so equal ones would share results."""
    for name, count in Counter(map(str, names)).items():
        if count > 1:
            raise InputError(f"tracks: more than one {kind} is named {name!r}")
        if not re.fullmatch(pattern, name):
            raise InputError(f"tracks: the {kind} name {name!r} does not match {pattern}")
