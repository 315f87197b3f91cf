import numpy as np
import pytest
from scipy import stats

from grainbench.stats.uncertainty import compare_buckets, error_interval

TRIALS = 500


def compare_boundaries(errors, elements):
    each_alone = np.arange(errors.shape[1])
    return compare_buckets(errors, each_alone, each_alone, elements)


def simulated(random, n_elements, offset=0.1, noise=0.1, uneven=False):
    """Errors with a shared offset per element, each error's element, and the true MAE."""
    sizes = np.resize([10, 9, 1] if uneven else [10], n_elements)
    elements = np.repeat(np.arange(n_elements), sizes)
    errors = random.normal(0, offset, n_elements)[elements] + random.normal(0, noise, len(elements))
    return np.abs(errors), elements, np.hypot(offset, noise) * np.sqrt(2 / np.pi)


@pytest.mark.parametrize(("offset", "noise"), [(0.1, 0.1), (0.1, 0.05), (0.05, 0.1)])
@pytest.mark.parametrize(("n_elements", "uneven"), [(3, False), (6, False), (29, False), (55, True)])
def test_the_interval_covers_the_true_mae(n_elements, uneven, offset, noise):
    random, covered = np.random.default_rng(n_elements), 0
    for _ in range(TRIALS):
        errors, elements, truth = simulated(random, n_elements, offset, noise, uneven)
        low, high = error_interval(errors, elements)
        covered += low <= truth <= high
    assert 0.88 <= covered / TRIALS <= 0.98


def share_tied(n_elements, factor, offset=0.1):
    random, tied = np.random.default_rng(n_elements), 0
    for _ in range(TRIALS):
        (first, elements, _), (second, _, _) = (simulated(random, n_elements, offset) for _ in range(2))
        tied += compare_boundaries(np.array([first, factor * second]), elements)["verdict"].item() == "tied"
    return tied / TRIALS


@pytest.mark.parametrize(("n_elements", "offset"), [(1, 0), (3, 0.1), (6, 0.1), (29, 0.1)])
def test_equally_good_potentials_tie(n_elements, offset):
    assert 0.88 <= share_tied(n_elements, 1, offset) <= 0.98


def test_twice_the_error_is_almost_never_a_tie_at_29_elements():
    assert share_tied(29, 2) <= 0.01


def test_equal_clusters_give_scipys_t_intervals():
    random = np.random.default_rng(0)
    (first, elements, _), (second, _, _) = simulated(random, 6), simulated(random, 6)
    means = first.reshape(6, 10).mean(axis=1)
    margin = stats.t.ppf(0.975, 5) * stats.sem(means) / means.mean()
    assert error_interval(first, elements) == pytest.approx(means.mean() * np.exp([-margin, margin]))
    for labels, size in ((elements, 10), (np.zeros(60), 1)):  # with one element, boundaries are the sample
        paired = stats.ttest_rel(*(errors.reshape(-1, size).mean(axis=1) for errors in (first, second)))
        found = compare_boundaries(np.array([first, second]), labels).iloc[0]
        assert [found.difference_low, found.difference_high] == pytest.approx(paired.confidence_interval())


def test_only_shared_boundaries_are_compared_and_four_give_no_verdict():
    gap = np.nan
    errors = np.array(
        [
            [0.1, 0.1, 0.2, 0.1, 0.1, 9.0, gap],
            [0.5, 0.6, 0.7, 0.5, 0.7, gap, gap],
            [0.5, 0.6, 0.7, 0.5, gap, gap, 0.1],
            [gap] * 7,
        ]
    )
    found = compare_boundaries(errors, np.array(["Cu"] * 5 + ["Ni", "W"]))
    assert found[["a", "b", "n", "n_elements", "verdict"]].to_numpy().tolist() == [
        [0, 1, 5, 1, "better"],
        [0, 2, 4, 1, "too_few"],
        [1, 2, 4, 1, "too_few"],
    ]
    assert found.loc[0, ["error_a", "error_b", "difference"]].tolist() == pytest.approx([0.12, 0.6, -0.48])
    assert np.isnan(error_interval(errors[0, :4], np.arange(4))).all()
    assert compare_boundaries(errors[[0, 0]], np.zeros(7))["verdict"].item() == "tied"


def test_buckets_are_scored_again_on_the_pairs_that_both_have():
    errors = np.array([[3.0, 1.0, -4.0, 100.0], [1.0, 2.0, 1.0, np.nan]])
    found = compare_buckets(errors, np.array(["x", "y", "x", "x"]), np.zeros(4), np.zeros(4)).iloc[0]
    assert (found.n, found.n_boundaries, found.verdict) == (3, 1, "too_few")
    assert [found.error_a, found.error_b] == pytest.approx([(2 * 12.5**0.5 + 1) / 3, (2 * 1 + 2) / 3])
