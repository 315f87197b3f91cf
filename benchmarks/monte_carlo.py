"""A solute's coverage of a boundary by Monte Carlo, in LAMMPS. It shares no code with grainbench.

    python monte_carlo.py < case.json      # in a Python that has LAMMPS; segregation.py writes the case

The solute may replace any atom near the boundary, or fill any hole that a grid finds there. A move adds,
removes or moves a solute. Every arrangement is relaxed from the clean cell, with the normal free, and is
accepted by Metropolis's rule at the crystal's chemical potential.
"""

import itertools
import json
import sys
from functools import cache

import numpy as np
from lammps import lammps

JM2, BOLTZMANN = 16.02176565, 8.617333262e-5
REACH, GRID, TIGHTEST, SAME = 6.0, 0.5, 1.35, 0.4  # Å
DEEPEST = 3.0  # eV for each solute
CASE = json.load(sys.stdin)
CELL, CLEAN = np.array(CASE["cell"]), np.array(CASE["positions"])
RANDOM = np.random.default_rng(CASE["seed"])
LMP = lammps(cmdargs=["-screen", "none", "-log", "none", "-nocite"])


def set_up():
    style = "eam/fs" if CASE["file"].endswith("fs") else "eam/alloy"
    LMP.commands_list(["units metal", "atom_modify map array sort 0 0", "region box prism 0 9 0 9 0 9 0 0 0"])
    LMP.commands_list(["create_box 2 box", f"pair_style {style}", "neighbor 1 bin", "min_modify norm max"])
    LMP.command(f"pair_coeff * * {CASE['file']} {CASE['host']} {CASE['solute']}")


def relaxed(cell, positions, types, free=""):
    """The energy, the positions and the cell. `free` is what `fix box/relax` may change."""
    (x, _, _), (xy, y, _), (xz, yz, z) = cell
    LMP.command("delete_atoms group all")
    LMP.command(
        f"change_box all x final 0 {x} y final 0 {y} z final 0 {z} xy final {xy} xz final {xz} yz final {yz}"
    )
    inside = (positions @ np.linalg.inv(cell) % 1).clip(1e-9, 1 - 1e-9) @ cell
    LMP.create_atoms(
        len(types), list(range(1, len(types) + 1)), list(map(int, types)), inside.ravel().tolist()
    )
    LMP.commands_list([f"fix 1 all box/relax {free} vmax 0.002"] * bool(free) + ["minimize 0 0.01 400 2000"])
    LMP.commands_list(["unfix 1"] * bool(free))
    assert LMP.get_natoms() == len(types)
    low, high, xy, yz, xz, *_ = LMP.extract_box()
    x, y, z = np.subtract(high, low)
    ended = np.reshape(LMP.gather_atoms("x", 1, 3), (-1, 3)) - low
    return LMP.get_thermo("pe"), ended, np.array([[x, 0, 0], [xy, y, 0], [xz, yz, z]])


def crystal_terms():
    """The host's energy per atom, and the solute's lowest energy in a cube, with its places per atom."""
    is_fcc = CASE["lattice"] == "fcc"
    basis = (
        [(0, 0, 0), (0, 0.5, 0.5), (0.5, 0, 0.5), (0.5, 0.5, 0)] if is_fcc else [(0, 0, 0), (0.5, 0.5, 0.5)]
    )
    holes = {(0.5, 0, 0): 1, (0.25, 0.25, 0.25): 2} if is_fcc else {(0.5, 0, 0): 3, (0.5, 0.25, 0): 6}
    side = 5 if is_fcc else 6
    points = np.array([np.add(at, one) for at in itertools.product(range(side), repeat=3) for one in basis])
    a, types = 3.55 if is_fcc else 2.86, np.ones(len(points))
    for _ in range(3):
        clean, _, cell = relaxed(np.eye(3) * side * a, points * a, types, "iso 0")
        a = cell[0, 0] / side
    per_atom, nudge = clean / len(points), np.array([0.03, 0.05, 0.07])
    found = [(relaxed(cell, points * a, [2, *types[1:]])[0] - clean + per_atom, 1)]
    for hole, count in holes.items() if CASE["has_holes"] else ():
        energy = relaxed(cell, np.vstack([points * a, np.multiply(hole, a) + nudge]), [*types, 2])[0]
        found.append((energy - clean, count))
    return per_atom, *min(found, key=lambda one: one[0] + 1e-3 * one[1])


def distances(points, point):
    steps = (points - point) @ np.linalg.inv(CELL)
    return np.linalg.norm((steps - np.rint(steps)) @ CELL, axis=1)


def holes_near(middle):
    """Where the solute ends from each roomy point of a grid over the smallest cell, and in its copies."""
    steps = CELL[:2] / np.c_[CASE["repeats"]]
    counts = np.ceil(np.linalg.norm(steps, axis=1) / GRID).astype(int)
    grid = [
        np.divide(at, counts) @ steps + [0, 0, middle + z]
        for at in itertools.product(*map(range, counts))
        for z in np.arange(-REACH, REACH, GRID)
    ]
    copies = [np.dot(at, steps) for at in itertools.product(*map(range, CASE["repeats"]))]
    radii, started, holes = np.array([distances(CLEAN, point).min() for point in grid]), [], []
    for point in np.array(grid)[np.argsort(-radii)[: (radii > TIGHTEST).sum()]]:
        if not started or distances(np.array(started), point).min() > 1.5 * GRID:
            started += [point + copy for copy in copies]
            ended = relaxed(CELL, np.vstack([CLEAN, point]), [1] * len(CLEAN) + [2])[1][-1]
            if not holes or distances(np.array(holes), ended).min() > SAME:
                for copy in copies:
                    holes += [ended + copy] * int(
                        not holes or distances(np.array(holes), ended + copy).min() > SAME
                    )
    return holes


def work_of_separation(energy, positions, cell, types, middle):
    """The least over the planes near the boundary, each relaxed."""
    heights = np.sort(positions[np.abs(positions[:, 2] - middle) < 3.5, 2])
    gaps, works = np.argsort(-np.diff(heights))[:8], []
    for cut in (heights[gaps] + heights[gaps + 1]) / 2:
        apart = positions + np.outer(positions[:, 2] > cut, [0, 0, 15])
        works.append(relaxed(cell + np.diag([0, 0, 15]), apart, types)[0] - energy)
    return min(works) / (cell[0, 0] * cell[1, 1]) * JM2


def main():
    set_up()
    per_atom, in_crystal, per_site = crystal_terms()
    thermal, middle, share = BOLTZMANN * CASE["temperature"], CELL[2, 2] / 2, CASE["concentration"]
    potential = in_crystal + thermal * np.log(share / (1 - share) / per_site)
    atoms = np.flatnonzero(np.abs(CLEAN[:, 2] - middle) < REACH)
    points = np.array([*CLEAN[atoms], *(holes_near(middle) if CASE["has_holes"] else ())])
    nudges = RANDOM.normal(0, 0.03, points.shape)

    def cell_with(taken):
        on_atoms, in_holes = ([p for p in taken if (p < len(atoms)) == side] for side in (True, False))
        positions, types = CLEAN.copy(), np.ones(len(CLEAN))
        positions[atoms[on_atoms]] += nudges[on_atoms]
        types[atoms[on_atoms]] = 2
        types = [*types, *[2] * len(in_holes)]
        return *relaxed(CELL, np.vstack([positions, points[in_holes]]), types, "z 0"), types

    @cache
    def cost(taken):
        holes = [p for p in taken if p >= len(atoms)]
        if any(np.sort(distances(points[list(taken)], points[p]))[1:2].min(initial=9) < 1 for p in holes):
            return np.inf
        found = cell_with(taken)[0] + per_atom * (len(taken) - len(holes)) - potential * len(taken)
        # FeP_mm has a hole, into which two close P atoms fall.
        return found if not taken or found > cost(frozenset()) - DEEPEST * len(taken) else np.inf

    # Likely points are drawn more often, and Hastings's ratio `back` makes up for that.
    alone = np.array([cost(frozenset([point])) for point in range(len(points))]) - cost(frozenset())
    weights = np.exp(-np.clip(alone, 0, None) / (1.2 * thermal)) + 0.003 * (alone < 1.2)
    weights, taken, seen, moves = weights / weights.sum(), frozenset(), [], CASE["moves"]
    for move in range(moves):
        adds, removes = [(True, False), (False, True), (True, True)][RANDOM.integers(3)]
        new, old = int(RANDOM.choice(len(points), p=weights)), int(RANDOM.choice(sorted(taken) or [0]))
        if not ((adds and new in taken) or (removes and not taken)):
            trial = taken.union([new] * adds).difference([old] * removes)
            back = (weights[old] * len(taken) if removes else 1) / (weights[new] * len(trial) if adds else 1)
            if cost(trial) - cost(taken) < thermal * np.log(back / RANDOM.random()):
                taken = trial
        seen += [taken] * (move > 0.25 * moves)
        if move % 200 == 0:
            heights = sorted(round(float(points[p, 2] - middle), 1) for p in taken)
            print(f"move {move}: {cost(taken) - cost(frozenset()):.2f} eV, at {heights}", file=sys.stderr)

    @cache
    def work(taken):
        return work_of_separation(*cell_with(taken), middle)

    blocks = [block.mean() for block in np.array_split(np.array([*map(len, seen)]), 10)]
    excess = (np.array(blocks) - share * len(atoms)) / (CELL[0, 0] * CELL[1, 1]) * 100
    change = np.mean([work(one) for one in seen[:: len(seen) // 20]]) - work(frozenset())
    print(
        json.dumps(
            {"excess_per_nm2": excess.mean(), "standard_error": excess.std() / 3, "wsep_change_jm2": change}
        )
    )


if __name__ == "__main__":
    main()
