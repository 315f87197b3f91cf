"""The figure of a solute's coverage against temperature and concentration, and of what it does to W_sep."""

import textwrap

from matplotlib.figure import Figure

from grainbench.campaign.results.published import known_names
from grainbench.core.errors import InputError
from grainbench.paper.choice import Choice
from grainbench.paper.layout import DASHES, MARKS, add_legend, figure_of, look_of

_CURVE = ["potential", "gb_id", "solute"]
_EXCESS = "Excess solute (atoms per nm²)"
# Each panel's table, and the column and title of each axis.
_PANELS = (
    ("coverage.csv", "temperature_k", "Temperature (K)", "excess_per_nm2", _EXCESS),
    ("isotherm.csv", "concentration", "Concentration (atomic fraction)", "excess_per_nm2", _EXCESS),
    ("filling.csv", "solutes_per_nm2", "Solute (atoms per nm²)", "wsep_change_jm2", "Change of W_sep (J/m²)"),
)


def coverage(choice: Choice) -> Figure:
    tables = [
        choice.results.optional_table(name, [*_CURVE, x, y]).dropna(subset=y) for name, x, _, y, _ in _PANELS
    ]
    curves = tables[0].loc[tables[0]["potential"].isin(choice.names), _CURVE].drop_duplicates()
    if curves.empty:
        raise InputError(
            "there is no coverage here; it needs `solutes`, and a verdict other than cannot tell"
        )
    if items := known_names("boundary or solute", choice.items, {*curves["gb_id"], *curves["solute"]}):
        for column in ("gb_id", "solute"):
            curves = curves[curves[column].isin(items) | ~curves[column].isin(items).any()]
    if len(curves) > (most := len(MARKS) * len(DASHES)):
        raise InputError(f"{most} curves fit, of {len(curves)}; choose a boundary or a solute with --item")
    figure, panels = figure_of(len(_PANELS), len(_PANELS), 2.3, 0.5 + 0.06 * len(curves), shared=False)
    for axes, table, (_, x, x_title, y, y_title) in zip(panels, tables, _PANELS, strict=True):
        for place, (name, gb_id, solute) in enumerate(curves.itertuples(index=False)):
            own = table[table[_CURVE].eq([name, gb_id, solute]).all(axis=1)]
            label = textwrap.shorten(f"{solute} at {gb_id}, {choice.labels[name]}", 70)
            axes.plot(own[x], own[y], **look_of(choice, name, place, joined=True))[0].set_label(label)
        axes.set(xlabel=x_title, ylabel=y_title)
    panels[0].set_title(f"At {100 * tables[0]['concentration'].iloc[0]:.6g} at.%")
    if len(tables[1]):
        panels[1].set(xscale="log", title=f"At {tables[1]['temperature_k'].iloc[0]:g} K")
        panels[1].xaxis.set(major_formatter="{x:.0e}", minor_formatter="")  # the default is TeX, which is off
    panels[2].set_title("As it fills")
    add_legend(
        figure, panels[0], "Predicted, with no DFT value. A curve ends where its filling does.", columns=2
    )
    return figure
