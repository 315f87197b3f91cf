"""Turn the options of `grainbench export` into the cells that they ask for."""

from collections.abc import Collection, Iterator, Sequence

from grainbench.campaign.plan import Plan
from grainbench.core.errors import InputError, unknown
from grainbench.export.cells import STATES, Cell, StoredCells, dft_cells
from grainbench.export.items import Item, items_of


def chosen_cells(
    plan: Plan,
    states: Sequence[str],
    potentials: Sequence[str] = (),
    ids: Sequence[str] = (),
    protocol: str | None = None,
    worst: int | None = None,
    by: str | None = None,
) -> Iterator[Cell]:
    """With no `potentials` or `ids`, all of them. With `worst`, each potential's worst comes first."""
    items = items_of(plan)
    _check("state", states, STATES)
    _check("potential", potentials, [potential.name for potential in plan.potentials])
    _check("id", ids, {item.name for item in items})
    if protocol and protocol not in plan.protocols:
        raise InputError(f"this campaign has no protocol {protocol!r}; it has {list(plan.protocols)}")
    protocol = protocol or ("hybrid" if "hybrid" in plan.protocols else next(iter(plan.protocols), None))
    quantities = ["gamma"] * bool(protocol) + ["wsep"] * any(item.sides for item in items)
    if by and by not in quantities:
        raise InputError(f"this campaign cannot be ranked by {by!r}; it has {quantities}")
    if by and not worst:
        raise InputError("--by says how --worst ranks; give --worst N too")

    items = [item for item in items if not ids or item.name in ids]
    exported: dict[Item, None] = {} if worst else dict.fromkeys(items)
    for potential in plan.potentials:
        if potentials and potential.name not in potentials:
            continue
        stored = StoredCells(plan, potential, protocol)
        own = [item for item in items if item.elements.issubset(potential.elements)]
        if worst:
            errors = {item: stored.error(item, by or next(iter(quantities), "wsep")) for item in own}
            sizes = {item: abs(error) for item, error in errors.items() if error is not None}
            own = sorted(sizes, key=sizes.__getitem__, reverse=True)[:worst]
        for item in own:
            exported[item] = None
            yield from stored.cells(item, states)
    for item in exported if "dft" in states else ():
        yield from dft_cells(item)


def _check(kind: str, given: Sequence[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(unknown(kind, name, known))
