"""The segregation track: corpora scored against DFT, and each solute's spectrum on each boundary."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grainbench.core.boundary import Boundary, parents_of
from grainbench.core.errors import InputError
from grainbench.core.files import existing_file
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Json
from grainbench.core.stage import AnyTask
from grainbench.core.track import ExportItem, Findings, Problem, Scope, Track
from grainbench.core.values import Board, View
from grainbench.stages.frames import FRAME, HostFrame
from grainbench.tracks.segregation.entries import ROLES, Entry
from grainbench.tracks.segregation.placements import CLEAVED, PLACE, Placement
from grainbench.tracks.segregation.settings import Settings, SiteSettings
from grainbench.tracks.segregation.sites import SITES, Host, host_of, thin_grain_warnings
from grainbench.tracks.segregation.spectrum import SPECTRUM, placements, sides_of
from grainbench.tracks.segregation.views import E_SEG, PREDICTED, view_of

if TYPE_CHECKING:
    import pandas as pd

    from grainbench.core.grid import Values


@dataclass(frozen=True)
class SegregationTrack(Track):
    solutes: tuple[str, ...] = ()
    sites: SiteSettings = field(default_factory=SiteSettings)
    entries: tuple[Entry, ...] = ()
    frames: dict[str, HostFrame] = field(default_factory=dict)

    name = "segregation"
    quantities = (E_SEG,)
    settings = Settings
    toggles = ("source",)
    row_files = ("segregation.csv",)
    score_file = "per_potential_segregation.csv"
    report_files = ("coverage.csv",)
    script = Path(__file__).with_name("view.js")
    export_state = "segregated"

    @classmethod
    def is_default(cls, config: Any) -> bool:
        return bool(config.solutes or config.segregation_corpora)

    @classmethod
    def uses_boundaries(cls, config: Any) -> bool:
        return bool(config.solutes)

    @classmethod
    def planned(cls, scope: Scope, config: Any, directory: Path, reference: Sequence[Boundary]) -> Track:
        if not cls.is_default(config):
            raise InputError("the segregation track needs `solutes` or `segregation_corpora`")
        for boundary in scope.boundaries if config.solutes else ():
            host_of(boundary, config.segregation, scope.method)
        entries: list[Entry] = []
        frames: dict[str, HostFrame] = {}
        for corpus in dict.fromkeys(config.segregation_corpora):
            from grainbench.tracks.segregation.corpus import read_corpus  # loads pymatgen

            if (name := corpus.name or corpus.table.stem) in {entry.corpus for entry in entries}:
                raise InputError(f"segregation_corpora: two are called {name}; give one a `name`")
            table = existing_file(directory, corpus.table, "segregation_corpora")
            structures = existing_file(directory, corpus.structures, "segregation_corpora")
            own, used = read_corpus(name, table, structures, parents_of(reference), scope.method.max_atoms)
            entries, frames = entries + own, frames | used
        return cls(scope, tuple(dict.fromkeys(config.solutes)), config.segregation, tuple(entries), frames)

    def tasks(self) -> Iterator[AnyTask]:
        yield from map(FRAME.task, self.frames.values())
        yield from map(SPECTRUM.task, self._solutes)

    def rows(self, results: PotentialResults) -> pd.DataFrame:
        from grainbench.tracks.segregation.rows import segregation_rows

        return segregation_rows(self.entries, self.frames, self._solutes, results)

    def problems(self, results: PotentialResults, rows: pd.DataFrame) -> Iterable[Problem]:
        from grainbench.tracks.segregation.rows import segregation_problems

        return segregation_problems(rows)

    def warnings(self, results: PotentialResults, rows: pd.DataFrame) -> Iterator[ModelWarning]:
        for host in self._hosts:
            yield from thin_grain_warnings(host, results.result(SITES.task(host)))

    def values(self, rows: pd.DataFrame) -> pd.DataFrame:
        from grainbench.tracks.segregation.rows import segregation_values

        return segregation_values(rows)

    def score_table(self, rows: Iterator[tuple[str, pd.DataFrame]], values: Values) -> pd.DataFrame:
        from grainbench.tracks.segregation.scores import score_segregation

        return score_segregation(rows, values)

    def views(self) -> Sequence[View]:
        return [*map(view_of, [*self._subsets, *[PREDICTED] * bool(self._solutes)])]

    def headlines(self) -> Sequence[View]:
        """The boundaries' views. A surface's errors are several times larger, and would dominate."""
        of_boundaries = dict.fromkeys(entry.subset for entry in self.entries if entry.interface == "boundary")
        return [*map(view_of, of_boundaries)] or self.views()[:1]

    def boards(self) -> Sequence[Board]:
        views = {name: view_of(name) for name in self._subsets}
        return [Board("Segregation energy (eV) against DFT", views, "source")]

    def shown_settings(self) -> Json:
        corpora = list(dict.fromkeys(entry.corpus for entry in self.entries))
        predicted = {"solutes": self.solutes, "segregation": self.sites.model_dump()} if self.solutes else {}
        return predicted | ({"segregation_corpora": corpora} if corpora else {})

    def labels(self) -> pd.DataFrame:
        import pandas as pd

        labels: dict[str, tuple[str | None, ...]] = {
            e.item: (f"{e.solute} at {e.gb_id}, site {e.site}", e.subset, None, e.solute, e.gb_id)
            for e in self.entries
        }
        for one in self._solutes:
            gb_id, name = one.host.item, f"{one.solute} at {one.host.boundary.name}"
            labels[one.item] = (name, "strongest site", gb_id, one.solute, gb_id)
        return pd.DataFrame.from_dict(
            labels, "index", columns=["name", "detail", "gb_id", "solute", "interface"]
        )

    def findings(self, all_results: Sequence[PotentialResults], values: Values) -> Findings:
        from grainbench.tracks.segregation.findings import findings_of

        return findings_of(self._solutes, self.sites, all_results)

    def export_items(self) -> Iterator[ExportItem]:
        for entry in self.entries:
            tasks = (FRAME.task(self.frames[item]) for item in entry.frames)
            yield ExportItem(entry.item, entry.item, list(zip(ROLES, tasks, strict=True)))
        for host in self._hosts:
            yield ExportItem(host.item, host.item, [("host", SITES.task(host))], host.boundary)

    def picked(
        self, export_item: ExportItem, results: PotentialResults, protocol: str
    ) -> Sequence[tuple[str, AnyTask]]:
        host = export_item.tasks[0][1].subject
        if not isinstance(host, Host) or not (sites := results.result(SITES.task(host))):
            return export_item.tasks
        cells: list[tuple[str, AnyTask]] = [
            *export_item.tasks,
            ("host-cleaved", PLACE.task(Placement(host), CLEAVED)),
        ]
        for solute in self.solutes:
            for side in sides_of(sites):
                tasks = placements(Placement(host, solute), sites, side)
                cells += [(f"{solute}-atom{task.subject.atom}-{side}", task) for task in tasks]
        return cells

    @cached_property
    def _hosts(self) -> list[Host]:
        return [
            host_of(one, self.sites, self.scope.method, not self.scope.as_stored)
            for one in self.scope.boundaries
            if self.solutes
        ]

    @cached_property
    def _solutes(self) -> list[Placement]:
        return [Placement(host, solute) for host in self._hosts for solute in self.solutes]

    @property
    def _subsets(self) -> list[str]:
        return list(dict.fromkeys(entry.subset for entry in self.entries))
