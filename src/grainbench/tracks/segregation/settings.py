"""The keys that the track adds to the config."""

from typing import Annotated, Any

from ase.data import chemical_symbols
from pydantic import BaseModel, ConfigDict, Field, model_validator

from grainbench.core.config import HomePath, Section, Several, one_of
from grainbench.core.errors import unknown
from grainbench.reference.datasets.sources import ZR

VACANCY = "vacancy"
SOLUTES = (*chemical_symbols[1:], VACANCY)
_SHIPPED = {"zr": {"table": ZR / "segregation.csv", "structures": ZR / "structures.extxyz.gz"}}


class SiteSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    spacing: Annotated[float, Field(gt=0, le=100)] = 10.0  # Å, between a solute's images
    reach: Annotated[float, Field(ge=3, le=100)] = 6.0  # Å, from the boundary
    symmetry: bool = True
    temperature: Annotated[float, Field(ge=1, le=10_000)] = 600.0  # K
    concentration: Annotated[float, Field(gt=0, lt=1)] = 0.001  # a fraction of the crystal's sites


class CorpusEntry(Section):
    table: HomePath
    structures: HomePath
    name: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if (name := given.strip().lower()) not in _SHIPPED:
            raise ValueError(
                f"{unknown('corpus', given, _SHIPPED)} (your own is {{table: …, structures: …}})"
            )
        return _SHIPPED[name] | {"name": name}


class Settings(Section):
    solutes: Several[Annotated[str, one_of("solute", SOLUTES)]] = ()
    segregation_corpora: Several[CorpusEntry] = ()
    segregation: SiteSettings = SiteSettings()


def elements_of(solute: str) -> tuple[str, ...]:
    return () if solute == VACANCY else (solute,)
