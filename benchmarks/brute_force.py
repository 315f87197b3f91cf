"""The lowest γ of a symmetric tilt from many random starts, by LAMMPS. It shares no code with grainbench.

    python brute_force.py FILE ELEMENT fcc|bcc H K L STARTS      # in a Python that has LAMMPS

The cell is a slab with one boundary: a crystal cut on (hkl), under its mirror image. Each start slides the
upper grain, moves it up or down, and shakes the atoms near the boundary. A single crystal of as many layers
has the same two surfaces, so the difference in energy is the boundary's.
"""

import itertools
import sys

import numpy as np
from lammps import lammps

JM2 = 16.02176565
GRAIN = 20.0  # Å
BASES = {
    "fcc": np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]]) / 2,
    "bcc": np.array([[-1, 1, 1], [1, -1, 1], [1, 1, -1]]) / 2,
}


def layer_vectors(lattice, plane):
    """The two shortest lattice vectors in the plane and the shortest to the next layer, with z its normal."""
    vectors = np.array(list(itertools.product(range(-14, 15), repeat=3))) @ BASES[lattice]
    vectors = vectors[np.linalg.norm(vectors, axis=1).argsort()][1:]
    normal = np.array(plane) / np.linalg.norm(plane)
    heights = (vectors @ normal).round(9)
    a, *others = vectors[heights == 0]
    b = next(one for one in others if np.cross(a, one) @ normal > 1e-6)
    along = a / np.linalg.norm(a)
    step = vectors[heights == heights[heights > 0].min()][0]
    return np.array([a, b, step]) @ np.array([along, np.cross(normal, along), normal]).T


class Lammps:
    def __init__(self, file, element):
        self.lmp = lammps(cmdargs=["-screen", "none", "-log", "none", "-nocite"])
        style = "eam" + "".join(f"/{kind}" for kind in ("alloy", "fs") if file.endswith(kind))
        self.potential = [f"pair_style {style}", f"pair_coeff * * {file} {element * (style != 'eam')}"]

    def run(self, *commands):
        self.lmp.commands_list(list(commands))

    def lattice_constant(self, lattice):
        self.run("clear", "units metal", f"lattice {lattice} {3.9 if lattice == 'fcc' else 3.0}")
        self.run("region box block 0 2 0 2 0 2", "create_box 1 box", "create_atoms 1 box", *self.potential)
        self.run("fix 1 all box/relax iso 0 vmax 0.001", *["minimize 0 1e-10 9999 9999"] * 3)
        self.per_atom = self.lmp.get_thermo("pe") / self.lmp.get_natoms()
        return self.lmp.get_thermo("lx") / 2

    def slab(self, a, b, count):
        self.run("clear", "units metal", "boundary p p f", "atom_modify map array sort 0 0")
        self.run(f"region box prism 0 {a[0]} 0 {b[1]} {-2 * GRAIN} {2 * GRAIN} {0.999999999 * b[0]} 0 0")
        self.run("create_box 1 box", f"create_atoms 1 random {count} 1 NULL", *self.potential)
        self.run("neighbor 0.7 bin", "neigh_modify every 1 delay 0")
        self.plane = np.array([a, b])

    def relaxed(self, positions, force):
        positions = positions - np.floor(positions[:, :2] @ np.linalg.inv(self.plane[:, :2])) @ self.plane
        self.lmp.numpy.extract_atom("x")[: len(positions)] = positions
        self.run(f"minimize 0 {force} 3000 9000")
        return self.lmp.get_thermo("pe")


def gammas(file, element, lattice, plane, starts):
    """`starts` values from the smallest cell. If that is centred, as many again from each count of atoms in
    the rectangle, which holds two in a layer."""
    model, random = Lammps(file, element), np.random.default_rng(0)
    a, b, step = layer_vectors(lattice, plane) * model.lattice_constant(lattice)
    layers = round(GRAIN / step[2])
    column = (np.arange(-layers, layers)[:, None] + 0.5) * step
    cells = [(a, b, 1, 0)]
    for u, v in [(a, 2 * b - np.sign(a @ b) * a), (a - b, a + b)] if abs(a @ b) > 1e-6 else []:
        cells += [(u, v, 2, removed) for removed in (0, 1) if abs(u @ v) < 1e-6 and len(cells) == 1]
    for u, v, copies, removed in cells:
        along = u / np.linalg.norm(u)
        turn = np.array([along, np.cross([0, 0, 1], along), [0, 0, 1]]).T
        crystal = np.stack([column, column + b][:copies], axis=1).reshape(-1, 3) @ turn
        u, v, lower = u @ turn, v @ turn, crystal[: len(crystal) // 2]
        model.slab(u, v, len(crystal))
        single = model.relaxed(crystal, 1e-4) - removed * model.per_atom
        model.slab(u, v, len(crystal) - removed)
        for _ in range(starts):
            shift = random.random(2) @ [u, v] + [0, 0, random.uniform(-0.3, 1.2)]
            positions = np.vstack([lower[: len(lower) - removed], lower * [1, 1, -1] + shift])
            near = np.abs(positions[:, 2:]) < 4
            positions += near * random.normal(size=positions.shape) * random.uniform(0.02, 0.4)
            yield (model.relaxed(positions, 2e-3) - single) / np.cross(u, v)[2] * JM2


if __name__ == "__main__":
    file, element, lattice, *plane, starts = sys.argv[1:]
    found = gammas(file, element, lattice, [*map(int, plane)], int(starts))
    print(*(f"{gamma:.4f}" for gamma in sorted(found)))
