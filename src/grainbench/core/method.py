"""The settings of the method, with their defaults."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator


class Method(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    grain_thickness: Annotated[float, Field(gt=0)] = 15.0
    grid: Annotated[int, Field(ge=1, le=200)] = 20
    merge_ratio: Annotated[float, Field(ge=0, le=0.95)] = 0.7
    fmax: Annotated[float, Field(gt=0)] = 0.01
    max_steps: Annotated[int, Field(ge=1)] = 600
    optimiser: Literal["preconditioned", "plain"] | None = None  # unset is `preconditioned`
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    gamma_window: tuple[float, float] = (-1.0, 10.0)
    scan: Literal["screened", "full"] = "screened"
    scan_symmetry: bool = True
    max_atoms: Annotated[int, Field(ge=1)] = 5000
    item_minutes: Annotated[float, Field(gt=0, le=1e6)] = 1440.0

    @field_validator("optimiser", "scan", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return given.strip().lower() if isinstance(given, str) else given

    @field_validator("gamma_window")
    @classmethod
    def _ordered(cls, window: tuple[float, float]) -> tuple[float, float]:
        if window[0] >= window[1]:
            raise ValueError("give the lower end first")
        return window
