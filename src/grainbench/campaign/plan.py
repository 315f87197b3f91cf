"""A campaign with everything decided. Jobs read this frozen form, never the config."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from grainbench.core.boundary import Boundary, Parent
from grainbench.core.config import Slurm
from grainbench.core.files import FORMAT_VERSION, check_format, replacing
from grainbench.core.hashing import digest
from grainbench.core.method import Method
from grainbench.core.potential import Potential
from grainbench.reference.corpus import Corpus

RESULTS = Path("results")
STORE = RESULTS / "store"
LATEST_PLAN = STORE / "latest.json"
REPORT_FILES = ("baselines.csv", "comparisons.csv", "diagnosis.csv", "report.html")


@dataclass(frozen=True)
class Plan:
    potentials: tuple[Potential, ...]
    boundaries: tuple[Boundary, ...]
    protocols: tuple[str, ...]  # empty without the energy track
    cleaves_boundaries: bool
    corpora: tuple[Corpus, ...]
    corpus_parents: tuple[Parent, ...]
    method: Method
    slurm: Slurm
    source_hash: str  # of this package, so that an upgrade scores again
    # The shards that replace ones with an `env_flake`, by the hash that they would otherwise have.
    replacements: dict[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @cached_property
    def json(self) -> bytes:
        return TypeAdapter(Plan).dump_json(self)

    @cached_property
    def digest(self) -> str:
        return digest(self.json.decode())

    @property
    def path(self) -> Path:
        return STORE / "plans" / f"{self.digest}.json"

    @property
    def scored_stamp(self) -> Path:
        """Exists only while the tables in `results/` are this plan's."""
        return STORE / "scored" / self.digest

    def freeze(self) -> None:
        for path in (self.path, LATEST_PLAN):
            with replacing(path) as scratch:
                scratch.write_bytes(self.json)

    @classmethod
    def thaw(cls, path: Path) -> "Plan":
        plan = TypeAdapter(cls).validate_json(path.read_bytes())
        check_format(plan.format_version, path)
        return plan


def store_of(potential: Potential) -> Path:
    return STORE / potential.fingerprint
