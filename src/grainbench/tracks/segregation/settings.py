"""The keys that the track adds to the config."""

import re
from typing import Annotated, Any

from ase.data import chemical_symbols
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from grainbench.core.config import HomePath, Section, Several, one_of
from grainbench.core.errors import unknown
from grainbench.core.text import plain
from grainbench.reference.datasets.sources import ZR

VACANCY, SUBSTITUTIONAL, INTERSTITIAL, BOTH = "vacancy", "substitutional", "interstitial", "both"
SOLUTES = (*chemical_symbols[1:], VACANCY)
SMALL_SOLUTES = ("H", "He", "B", "C", "N", "O", "P", "S")  # these try both kinds of site
FE_VACANCIES, FE_SOLUTES = "fe-vacancies", "fe-solutes"
_NAMED_CORPORA: dict[str, dict[str, object]] = {
    "zr": {"table": ZR / "segregation.csv", "structures": ZR / "structures.extxyz.gz"},
    FE_VACANCIES: {},
    FE_SOLUTES: {},
}
_ATOMIC_UNITS = {"": 1.0, "ppm": 1e-6, "appm": 1e-6, "atppm": 1e-6, "ppma": 1e-6, "at%": 0.01, "mol%": 0.01}

SoluteName = Annotated[str, one_of("solute", SOLUTES)]


def _as_fraction(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    text = re.sub(r"^0,", "0.", plain(given).strip().lower())
    parts = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?)(.*)", text)
    if not parts or (unit := re.sub(r"[\s.]", "", parts[2])) not in _ATOMIC_UNITS:
        raise ValueError(
            f"{given!r} is not read: give a share of the atoms, and not of the weight, "
            "as in 100 ppm, 0.01 at.% or 1e-4"
        )
    return float(f"{float(parts[1]) * _ATOMIC_UNITS[unit]:.12g}")


class SiteSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    spacing: Annotated[float, Field(gt=0, le=100)] = 10.0  # Å, between a solute's images
    reach: Annotated[float, Field(ge=3, le=100)] = 6.0  # Å, from the boundary
    symmetry: bool = True
    temperature: Annotated[float, Field(ge=1, le=10_000)] = 600.0  # K
    # A share of the crystal's atoms.
    concentration: Annotated[float, BeforeValidator(_as_fraction), Field(gt=0, lt=1)] = 0.001


class SoluteEntry(Section):
    element: SoluteName
    sites: Annotated[str, one_of("kind of site", (SUBSTITUTIONAL, INTERSTITIAL, BOTH))] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"element": given}

    @model_validator(mode="after")
    def _vacancy_has_no_choice(self) -> "SoluteEntry":
        if self.element == VACANCY and self.sites not in (None, SUBSTITUTIONAL):
            raise ValueError("a vacancy cannot be interstitial; leave out `sites`")
        return self


class CorpusEntry(Section):
    table: HomePath | None = None
    structures: HomePath | None = None
    name: str | None = None
    solutes: Several[SoluteName] = ()
    boundaries: Several[str] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        keys = {"name": given} if isinstance(given, str) else given
        if not isinstance(keys, dict) or (keys.get("table") and keys.get("structures")):
            return keys
        own = "your own is {table: …, structures: …}"
        if "name" not in keys:
            raise ValueError(f"a corpus needs a `name` that is known, or both its files: {own}")
        if (name := str(keys["name"]).strip().lower()) not in _NAMED_CORPORA:
            raise ValueError(f"{unknown('corpus', keys['name'], _NAMED_CORPORA)} ({own})")
        if keys.get("structures") or (keys.get("table") and name != FE_SOLUTES):
            raise ValueError(f"{name} has its files already ({own})")
        return keys | _NAMED_CORPORA[name] | {"name": name}


class Settings(Section):
    solutes: Several[SoluteEntry] = ()
    segregation_corpora: Several[CorpusEntry] = ()
    segregation: SiteSettings = SiteSettings()


def elements_of(solute: str) -> tuple[str, ...]:
    return () if solute == VACANCY else (solute,)


def kinds_of_site(solute: str, asked: str | None = None) -> tuple[str, ...]:
    if solute == VACANCY:
        return (VACANCY,)
    sites = asked or (BOTH if solute in SMALL_SOLUTES else SUBSTITUTIONAL)
    return (SUBSTITUTIONAL, INTERSTITIAL) if sites == BOTH else (sites,)
