"""Read a config file, including the keys of every track that it can name."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError, create_model

from grainbench.campaign.trained_on import with_trained_ids
from grainbench.core.config import Config, Section, TrackChoice, explain, read_keys
from grainbench.core.errors import InputError
from grainbench.core.track import Track
from grainbench.tracks.catalogue import BUILT_IN, find_track

Keys = TypeVar("Keys", bound=Section)


def read_config(path: Path, overrides: Mapping[str, Any] | None = None) -> tuple[Config, list[type[Track]]]:
    """The config and its tracks, with the shipped ones first. `overrides` replace whole top-level keys."""
    keys = read_keys(path) | dict(overrides or {})
    named = _validated(TrackChoice, {"tracks": keys.get("tracks")}, path).tracks
    chosen = [find_track(name, path.absolute().parent) for name in named or ()]
    known = tuple(dict.fromkeys([*BUILT_IN.values(), *chosen]))
    config = with_trained_ids(_validated(_with_keys_of(known), keys, path), path.absolute().parent)
    return config, [track for track in known if (track in chosen if named else track.is_default(config))]


def _validated(model: type[Keys], keys: dict[str, Any], path: Path) -> Keys:
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        raise InputError(f"{path.name}: {explain(error, model)}") from None


@cache
def _with_keys_of(tracks: tuple[type[Track], ...]) -> type[Config]:
    """The config's schema. A track that is off keeps its keys, so `tracks` alone turns it on and off."""
    sections = dict.fromkeys(track.settings for track in tracks if track.settings is not Section)
    bases: Any = (Config, *sections)
    model: type[Config] = create_model("Config", __base__=bases)
    return model
