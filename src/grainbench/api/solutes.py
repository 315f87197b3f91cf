"""One solute at one boundary, through the campaign's own code."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd
from ase import Atoms
from ase.calculators.calculator import BaseCalculator
from pydantic import ValidationError

from grainbench.api.evaluation import resolve_boundary, result_or_raise, study_of
from grainbench.core.boundary import Boundary
from grainbench.core.config import explain
from grainbench.core.errors import InputError
from grainbench.core.results import Excluded, decode
from grainbench.core.study import Study
from grainbench.tracks.segregation.coverage import Coverage, coverage, why_no_coverage
from grainbench.tracks.segregation.placements import CLEAVED, PLACE, WHOLE, Placement
from grainbench.tracks.segregation.rows import site_rows
from grainbench.tracks.segregation.settings import Settings
from grainbench.tracks.segregation.sites import NO_CRYSTAL, SITES, host_of
from grainbench.tracks.segregation.spectrum import SPECTRUM

if TYPE_CHECKING:
    from pymatgen.core import Structure


class Segregation:
    """What `segregation` returns."""

    def __init__(self, placement: Placement, study: Study) -> None:
        self._placement, self._study = placement, study
        self.boundary: Boundary = placement.host.boundary
        self.solute: str = placement.solute
        if isinstance(study.result(SITES.task(placement.host)), Excluded):
            raise InputError(f"{self.boundary.gb_id}: {NO_CRYSTAL}")
        self._sites = result_or_raise(study, SITES.task(placement.host))
        self._spectrum = result_or_raise(study, SPECTRUM.task(placement))
        self.host: Atoms = decode(self._sites.structure)
        self.sites: pd.DataFrame = pd.DataFrame(site_rows(self._sites, self._spectrum)).set_index("site")

    def coverage(self, temperature: float, concentration: float) -> Coverage:
        """Equilibrium coverage at a temperature in K, and a concentration as a fraction of the sites."""
        _settings(self.solute, {"temperature": temperature, "concentration": concentration})
        if reason := why_no_coverage(self._placement.host, self._spectrum):
            raise InputError(f"there is no coverage: {reason}")
        return coverage(self._sites, self._spectrum, temperature, concentration)

    def atoms(self, site: int, cleaved: bool = False) -> Atoms:
        """The relaxed cell with the solute at that site."""
        if site not in self.sites.index:
            raise InputError(f"site is {site!r}; there are 1 to {len(self.sites)}")
        atom = self._sites.cleaved_atoms[site - 1][0] if cleaved else self._sites.atoms[site - 1]
        placement = Placement(self._placement.host, self.solute, atom)
        return decode(
            result_or_raise(self._study, PLACE.task(placement, CLEAVED if cleaved else WHOLE)).structure
        )

    def __repr__(self) -> str:
        return f"<Segregation of {self.solute} at {self.boundary.gb_id}: {len(self.sites)} sites>"


def segregation(
    boundary: "Boundary | str | Atoms | Structure",
    solute: str,
    calculator: BaseCalculator,
    *,
    spacing: float = 10.0,
    reach: float = 6.0,
    symmetry: bool = True,
    method: Mapping[str, Any] | None = None,
) -> Segregation:
    """Put an element or a `vacancy` at each distinct site of a boundary, given as for `evaluate`."""
    settings = _settings(solute, {"spacing": spacing, "reach": reach, "symmetry": symmetry})
    study = study_of(calculator, method)
    host = host_of(resolve_boundary(boundary, study.method), settings.segregation, study.method)
    return Segregation(Placement(host, settings.solutes[0]), study)


def _settings(solute: str, sites: Mapping[str, object]) -> Settings:
    try:
        return Settings.model_validate({"solutes": [solute], "segregation": sites})
    except ValidationError as error:
        raise InputError(explain(error, Settings)) from None
