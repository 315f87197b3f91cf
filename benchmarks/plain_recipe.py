"""The plain recipe for a boundary's energy, sharing no code with grainbench.

It rebuilds the boundary with pymatgen from the conventional cell at each of 400 shifts, squares
60°/120° cells, evaluates energy, forces and stress at each, and relaxes twice with stock ASE.
"""

import math
import time
import warnings

import numpy as np
from ase import Atoms
from ase.build import bulk, make_supercell
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS
from matscipy.neighbours import neighbour_list
from pymatgen.core.interface import GrainBoundaryGenerator
from pymatgen.io.ase import AseAtomsAdaptor
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

JM2 = 16.02176565
GRID = 20
warnings.simplefilter("ignore")


class PlainRecipe:
    def __init__(self, calculator, element, structure, a_start):
        self.calculator = calculator
        crystal = bulk(element, structure, a=a_start, cubic=True)
        crystal.calc = calculator
        BFGS(FrechetCellFilter(crystal, hydrostatic_strain=True), logfile=None).run(1e-4, 100)
        self.e0 = crystal.get_potential_energy() / len(crystal)
        self.bond = crystal.cell[0, 0] * math.sqrt(2 if structure == "fcc" else 3) / 2
        self.generator = GrainBoundaryGenerator(AseAtomsAdaptor.get_structure(crystal))

    def repeats(self, axis, angle, plane):
        one = self.generator.gb_from_parameters(axis, angle, 1, plane=plane, rm_ratio=0)
        return math.ceil(15 / (one.volume / np.linalg.norm(np.cross(*one.lattice.matrix[:2])) / 2))

    def build(self, axis, angle, plane, repeats, shift):
        built = self.generator.gb_from_parameters(axis, angle, repeats, plane=plane, rm_ratio=0)
        atoms = Atoms([str(s) for s in built.species], built.cart_coords, cell=built.lattice.matrix, pbc=True)
        atoms.set_tags([label.startswith("top") for label in built.site_properties["grain_label"]])
        cosine = math.cos(math.radians(atoms.cell.angles()[2]))
        if abs(abs(cosine) - 0.5) < 1e-3 and abs(np.ptp(atoms.cell.lengths()[:2])) < 1e-3:
            atoms = make_supercell(atoms, [[1, 0, 0], [-round(2 * cosine), 2, 0], [0, 0, 1]], wrap=False)
        atoms.positions[atoms.get_tags() == 1] += np.array(shift) @ atoms.cell[:2]
        atoms.rotate(np.cross(atoms.cell[0], atoms.cell[1]), "z", rotate_cell=True)
        atoms.cell[2, :2] -= (
            np.round(np.linalg.solve(atoms.cell[:2, :2].T, atoms.cell[2, :2])) @ atoms.cell[:2, :2]
        )
        atoms.wrap()
        return self.merge(atoms)

    def merge(self, atoms):
        while len((pairs := neighbour_list("ij", atoms, 0.7 * self.bond))[0]):
            links = coo_array((np.ones(len(pairs[0])), pairs), shape=(len(atoms),) * 2)
            count, labels = connected_components(links)
            clusters = [np.flatnonzero(labels == label) for label in range(count)]
            centroids = [
                atoms.positions[members[0]]
                + (
                    atoms.get_distances(members[0], members, mic=True, vector=True).mean(0)
                    if len(members) > 1
                    else 0
                )
                for members in clusters
            ]
            atoms = Atoms(atoms.numbers[:count], centroids, cell=atoms.cell, pbc=True)
        return atoms

    def gamma(self, atoms):
        atoms.calc = self.calculator
        atoms.get_stress()
        atoms.get_forces()
        area = np.linalg.norm(np.cross(atoms.cell[0], atoms.cell[1]))
        return float((atoms.get_potential_energy() - len(atoms) * self.e0) / (2 * area) * JM2)

    def relax(self, atoms, budget_seconds):
        """CPU seconds per step, and γ if it converged within the budget."""
        atoms.calc = self.calculator
        optimiser = BFGS(FrechetCellFilter(atoms, mask=[0, 0, 1, 0, 0, 0]), logfile=None)
        steps = optimiser.irun(fmax=0.01, steps=600)
        converged = next(steps)
        started = time.process_time()
        while not converged and optimiser.nsteps < 600 and time.process_time() - started < budget_seconds:
            converged = next(steps)
        per_step = (time.process_time() - started) / max(optimiser.nsteps, 1)
        return per_step, self.gamma(atoms) if converged else None
