"""Record what a model reports when it is loaded: the code that it imported, and any warning."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grainbench.campaign.loaded_code import note_imports
from grainbench.campaign.plan import Plan, logs_of
from grainbench.core.engine import Loaded
from grainbench.core.files import replacing
from grainbench.core.potential import Potential
from grainbench.potentials.process import ModelProcess


@dataclass(frozen=True)
class ModelNotes:
    potential: Potential

    def loaded(self, loaded: Loaded) -> None:
        if not loaded.warning:
            self.warning_file.unlink(missing_ok=True)
            return
        with replacing(self.warning_file) as scratch:
            scratch.write_text(f"{self.potential.name}: {loaded.warning}", encoding="utf-8")

    def imported(self, digests: Mapping[str, str]) -> str | None:
        return note_imports(self.potential, digests)

    @property
    def warning(self) -> str | None:
        """The warning from the last time that the model was loaded."""
        with suppress(FileNotFoundError):
            return self.warning_file.read_text(encoding="utf-8")
        return None

    @property
    def warning_file(self) -> Path:
        return logs_of(self.potential) / "warning.txt"


def observed_process(plan: Plan, potential: Potential, threads: int = 1) -> ModelProcess:
    return ModelProcess(potential, threads, minutes=plan.method.item_minutes, observer=ModelNotes(potential))
