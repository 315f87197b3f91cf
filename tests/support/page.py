"""Read the report as a browser shows it."""

import numpy as np
import pandas as pd

SHOWN = 5.1e-4  # the page has three decimals
FIGURES = ("error", "bias", "pearson", "rmse", "spearman", "difference")


def shown(page, table):
    script = """rows => rows.map(row => Object.fromEntries(
        [...row.cells].map(cell => [cell.dataset.column, cell.textContent])))"""
    return pd.DataFrame(page.eval_on_selector_all(f"#{table} tbody tr", script))


def numbers(texts):
    return [np.nan if text == "–" else float(text.replace("−", "-")) for text in texts]


def leaderboard(page):
    rows = shown(page, "leaderboard")
    ends = [text.split(" to ") * 2 for text in rows["error_low"]]
    return rows.assign(
        **{column: numbers(rows[column]) for column in FIGURES if column in rows},
        low=numbers(end[0] for end in ends),
        high=numbers(end[1] for end in ends),
        n=[int(text.split("/")[0]) for text in rows["n"]],
    ).set_index(rows["label"].str.rstrip(" †‡!"))


def choices(page, toggle):
    return page.eval_on_selector_all(f"fieldset[name={toggle}] button", "all => all.map(one => one.value)")


def choose(page, **toggles):
    for toggle, value in toggles.items():
        page.dispatch_event(f"fieldset[name={toggle}] button[value='{value}']", "click")


def assert_shows(page, expected, columns):
    found = leaderboard(page).loc[expected.index, list(columns)].to_numpy(float)
    np.testing.assert_allclose(found, expected[list(columns.values())].to_numpy(float), 0, SHOWN)
