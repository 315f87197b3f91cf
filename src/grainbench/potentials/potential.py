"""A potential as a campaign holds it, once its config entry has been checked."""

from dataclasses import dataclass

from grainbench.potentials.model import ModelSpec


@dataclass(frozen=True)
class Potential:
    name: str
    fingerprint: str
    spec: ModelSpec
    elements: tuple[str, ...]
    files: dict[str, str]  # path -> SHA-256, of all that the fingerprint read
    versions: dict[str, str]  # package -> version, likewise
    python: str | None  # None is the running interpreter
    environment: str | None  # the pinned environment that `python` belongs to, if grainbench makes it
    neural: bool
    energy_limit_ev: float
    theory: str | None = None  # of its training data, where that is known
    citation: str | None = None

    @property
    def theory_warning(self) -> str | None:
        if self.theory is None or self.theory.upper().replace("GGA", "").strip(" -/") == "PBE":
            return None
        return (
            f"{self.name} is not trained on PBE ({self.theory}), and the reference set is PBE: "
            "part of its error may be a difference of theory."
        )

    @property
    def wants_gpu(self) -> bool:
        return self.spec.device.startswith("cuda") or (self.neural and self.spec.device == "auto")
