"""Choose which of a scan's points the model sees, by a pair potential that is fitted on the way."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

import numpy as np
from ase import Atoms

_KNOTS = np.array([0.76, 0.82, 0.88, 0.94, 1, 1.1, 1.25, 1.45, 1.7])  # in bond lengths
_AT_ONE_BOND = 4
_CLEAREST, _SPREAD = 2, 6  # the first points: those with the least overlap, and some from all the rest
_RIDGE = 1e-3
_LOW = 0.3  # J/m²; points within about this of the lowest weigh the most
_OPTIMISM = 0.15  # of a prediction's standard error
_PATIENCE = 8  # points in a row that bring nothing lower
FEWEST = _CLEAREST + _SPREAD + _PATIENCE
_LOWER = 1e-4  # J/m²
_SURPRISES = 2  # times the fit's own error, by which a point that is left out must lie above the lowest


def features_of(atoms: Atoms, bond: float, elements: Sequence[int]) -> np.ndarray:
    """The atom count; and by pair of elements, the sum of (k − r / bond)³ over pairs within each knot k."""
    from matscipy.neighbours import neighbour_list  # loads SciPy

    first, second, lengths = neighbour_list("ijd", atoms, float(_KNOTS[-1] * bond))
    once = np.flatnonzero(first <= second)
    first, second = first[once], second[once]
    overlaps = np.maximum(_KNOTS[:, None] - lengths[once] / bond, 0)
    # An atom and its own image are listed from both ends.
    terms, shares = overlaps * overlaps * overlaps, 1 - (first == second) / 2
    ends = atoms.numbers[first], atoms.numbers[second]
    lighter, heavier = np.minimum(*ends), np.maximum(*ends)
    pairs = combinations_with_replacement(sorted(elements), 2)
    return np.concatenate(
        [[len(atoms)], *(terms @ (shares * (lighter == a) * (heavier == b)) for a, b in pairs)]
    )


def screen(features: np.ndarray, gammas_at: Callable[[list[int]], Sequence[float]]) -> np.ndarray:
    """Evaluate points, by their rows in `features`, until no lower γ is likely. Returns each fitted γ."""
    spread = features.std(axis=0)
    varied = features[:, spread > 1e-7]
    design = np.c_[np.ones(len(features)), (varied - varied.mean(axis=0)) / varied.std(axis=0)]
    ranking = np.argsort(features[:, 1 + _AT_ONE_BOND :: len(_KNOTS)].sum(axis=1).round(7), kind="stable")
    ranks = [*range(_CLEAREST), *np.linspace(0, len(ranking) - 1, _SPREAD + 1)[1:].round().astype(int)]
    first = list(dict.fromkeys(ranking.take(ranks, mode="clip").tolist()))
    seen, fruitless = dict(zip(first, gammas_at(first), strict=True)), 0
    while True:
        gammas = np.array([*seen.values()])
        weights = 1 / (gammas - gammas.min() + _LOW)
        weighted = design[[*seen]] * weights[:, None]
        inverse = np.linalg.inv(weighted.T @ weighted + _RIDGE * np.eye(design.shape[1]))
        fitted = design @ inverse @ weighted.T @ (gammas * weights)
        errors = np.sqrt(np.einsum("ij,ij->i", design @ inverse, design).clip(0))
        hopes = fitted - _OPTIMISM * errors
        # Where the fit is poor, a point that it puts well above the lowest may yet be lower.
        misfit = np.sqrt(np.mean(((gammas - fitted[[*seen]]) * weights) ** 2))
        doubtful = fitted - _SURPRISES * misfit * (np.abs(fitted - gammas.min()) + _LOW + errors)
        hopes[[*seen]] = doubtful[[*seen]] = np.inf
        if len(seen) == len(features) or (fruitless >= _PATIENCE and doubtful.min() > gammas.min()):
            return np.asarray(fitted)
        point = int((hopes if fruitless < _PATIENCE else doubtful).round(7).argmin())
        (seen[point],) = gammas_at([point])
        fruitless = 0 if seen[point] < gammas.min() - _LOWER else fruitless + 1
