"""Curves, and values with no reference, in the long table."""

import numpy as np
import pandas as pd
import pytest

from grainbench.core.grid import Values, long_table
from grainbench.core.values import Axis, Quantity, View
from grainbench.stats.predictions import prediction_tables
from grainbench.stats.scores import compare, score

CURVE = Quantity("t", "traction", "T", "GPa", x=Axis("opening", "Å"))
NAN = np.nan
POINTS = {
    "good": [
        *[("Cu", 2, 3.0, 1.0), ("Cu", 1, 1.0, 2.0), ("Cu", 3, 50.0, NAN)],
        *[("Ni", 1, 4.5, 4.0), ("Al", 0.5, 7.0, NAN)],
    ],
    "bad": [("Cu", 1, 2.0, 2.0), ("Cu", 2, NAN, 1.0), ("Ni", 1, 2.0, 4.0), ("Al", 0.75, -0.25, NAN)],
}


def table_of(name, points, quantity=CURVE):
    rows = pd.DataFrame([(*point, "scored")[:5] for point in points])
    rows.columns = ["item", "x", "value", "reference", "state"]
    return long_table(rows.assign(quantity="t", element=rows["item"]), name, "pull", [quantity])


@pytest.fixture(params=[1, 100], ids=["a row a chunk", "one chunk"])
def grid(request):
    points = POINTS | {"dead": [(item, None, None, None, "diverged") for item in ("Cu", "Al")]}
    table = pd.concat(table_of(name, own) for name, own in points.items())
    chunks = (table.iloc[at : at + request.param] for at in range(0, len(table), request.param))
    return Values(list(points), chunks).grid(View(CURVE))


def test_a_curve_is_one_item_whose_error_is_the_mae_of_its_points(grid):
    scores = score(grid, CURVE)
    counts = scores[["n", "n_attempted", "n_failed", "n_pending"]].to_numpy().tolist()
    assert counts == [[2, 3, 0, 0], [1, 3, 1, 0], [0, 2, 2, 1]]
    assert scores["error"][:2].tolist() == pytest.approx([((2 + 1) / 2 + 0.5) / 2, 2])
    # The good point of a curve that failed does not count.
    assert scores["bias"][:2].tolist() == pytest.approx([(2 - 1 + 0.5) / 3, -2])
    assert scores["pearson"][0] == pytest.approx(np.corrcoef([3, 1, 4.5], [1, 2, 4])[0, 1])
    assert compare(grid, CURVE)[["n", "difference"]].to_numpy().tolist() == [[1, -1.5]]
    assert grid.of_potentials([1, 0]).points(1).loc["Cu", "value"].tolist() == [1, 3, 50]


@pytest.mark.parametrize("hard_point", [[], [("Cu", 2, 9.0, 1.0, "excluded")]])
def test_a_curve_that_lacks_a_point_is_not_compared_with_a_whole_one(hard_point):
    points = {"good": POINTS["good"], "short": [("Cu", 1, 2.0, 2.0), *hard_point, ("Ni", 1, 2.0, 4.0)]}
    grid = Values(list(points), [table_of(*one) for one in points.items()]).grid(View(CURVE))
    assert score(grid, CURVE)[["n", "error"]].to_numpy().tolist() == [[2, 1], [1, 2]]
    assert compare(grid, CURVE)[["n", "difference"]].to_numpy().tolist() == [[1, -1.5]]


def test_potentials_must_agree_on_a_curves_reference():
    chunks = [table_of(name, [("Cu", 1, 2.0, reference)]) for name, reference in (("a", 2.0), ("b", 3.0))]
    with pytest.raises(ValueError, match="differ in the reference"):
        Values(["a", "b"], chunks)


def test_curves_with_no_reference_are_tabulated_each_at_its_own_points(grid):
    assert list(prediction_tables(grid, CURVE, ["good", "bad", "dead"])) == [
        [
            ["item", "opening (Å)", "good", "bad", "dead"],
            ["Al", "0.5", "7.000", "–", "–"],
            ["Al", "0.75", "–", "-0.250", "–"],
            ["Al", "–", "–", "–", "diverged"],
        ]
    ]
    assert not list(prediction_tables(grid.of_items(np.flatnonzero(grid.has_reference)), CURVE, ["good"]))


def test_many_potentials_are_split_into_tables_that_fit_a_page():
    quantity, names = Quantity("t", "work", "W", "J/m²", predicted=True), list("abcdefg")
    chunks = [table_of(name, [("Cu", 9, 10.0 * k, NAN)], quantity) for k, name in enumerate(names)]
    assert chunks[0]["x"].isna().all()
    first, second = prediction_tables(Values(names, chunks).grid(View(quantity)), quantity, names)
    assert first[0] == ["item", *"abcde"] and second == [["item", "f", "g"], ["Cu", "50.00", "60.00"]]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1.234e-12, -5.678e-13, 0.0], ["1.23e-12", "-5.68e-13", "0.00000000"]),
        ([5000.0, 1.53, 0.4], ["5000", "1.53", "0.400"]),
    ],
)
def test_a_small_prediction_keeps_its_figures(values, texts):
    quantity, names = Quantity("t", "diffusivity", "D", "m²/s", predicted=True), list("abc")
    chunks = [
        table_of(name, [("Cu", NAN, one, NAN)], quantity) for name, one in zip(names, values, strict=True)
    ]
    (table,) = prediction_tables(Values(names, chunks).grid(View(quantity)), quantity, names)
    assert table[1] == ["Cu", *texts]


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([("Cu", 1, 1.0, NAN), ("Cu", 1, 2.0, NAN)], "repeats an item"),
        ([("Cu", NAN, 1.0, NAN)], "no x"),
        ([("Cu", 1, 1.0, NAN), ("Cu", NAN, NAN, NAN, "diverged")], "no x"),
    ],
)
def test_a_malformed_curve_is_refused(points, cause):
    with pytest.raises(ValueError, match=cause):
        table_of("one", points)
