"""What a search stores: each batch of trials, and its outcome."""

from dataclasses import dataclass

from grainbench.core.results import Json, Result
from grainbench.stages.relax import RelaxedBoundary


@dataclass(frozen=True, kw_only=True)
class Batch(Result):
    calls: int
    stiffness: float  # eV/Å², of an atom in the crystal
    starts: list[str]  # a digest of each trial's start
    parents: list[int]  # the trials whose structures were varied
    annealed: list[list[int]]  # for each anneal, its supercell and the atoms removed
    kept: list[Json]  # the trials that joined the pool, each with its structure
    checked: list[int]  # the trials that were relaxed again between thicker grains
    confirmed: list[Json]  # a `Confirmed` for each checked trial that kept its structure
    collapses: list[str]  # the message of each trial that diverged


@dataclass(frozen=True, kw_only=True)
class Confirmed(RelaxedBoundary):
    """One structure, twice in a periodic cell, relaxed as any other boundary is."""

    supercell: list[int]
    removed: float  # the fraction of a plane


@dataclass(frozen=True, kw_only=True)
class Searched(Confirmed):
    calls: int
    trials: int
    collapsed: int
    collapse: str | None = None  # the message of the first trial that diverged
    record_calls: list[int]  # the calls after which the lowest γ fell
    record_gammas: list[float]
    pool_removed: list[float]  # the distinct low structures, between the trials' thinner grains
    pool_gammas: list[float]
    pool_copies: list[int]
    runners_up: list[Json] | None = None  # each a `Confirmed`
