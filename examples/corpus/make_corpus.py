"""Write this folder's corpus: a copper twin, pure and with a solute, cleaved at its boundaries.

EMT stands in for DFT here, so the values are no reference. For your own corpus, read the
unrelaxed cells and the final energies of your runs instead, for example with `ase.io.read`.
"""

import csv

from ase import Atoms
from ase.calculators.emt import EMT
from ase.io import write
from ase.optimize import BFGS

JM2_PER_EV_A2 = 16.02176565
BOND = 2.5385
STACKING = [0, 1, 2, 0, 1, 2, 0, 2, 1, 0, 2, 1]


def final_energy(unrelaxed):
    atoms = unrelaxed.copy()
    atoms.calc = EMT()
    BFGS(atoms, logfile=None).run(fmax=1e-4)
    return atoms.get_potential_energy()


frames, rows = [], []
for solute in ("", "Ni", "Ag"):
    sites = [(site / 3, site / 3, (layer + 0.5) / 12) for layer, site in enumerate(STACKING)]
    cell = [BOND, BOND, 12 * BOND * (2 / 3) ** 0.5, 90, 90, 60]
    whole = Atoms("Cu12", scaled_positions=sites, cell=cell, pbc=True) * (2, 1, 1)
    whole.symbols[6] = solute or "Cu"
    cleaved = whole.copy()
    cleaved.positions[whole.get_scaled_positions()[:, 2] > 0.5, 2] += 15
    cleaved.cell[2, 2] += 30  # opens the plane at 0 as well as that at 0.5

    name = f"twin-{solute or 'pure'}"
    whole.info["job_name"], cleaved.info["job_name"] = name, f"{name}-cleaved"
    frames += [whole, cleaved]
    before, after = final_energy(whole), final_energy(cleaved)
    labels = {"host": "Cu", "gb": "twin", "partition": "example", "solute": solute}
    rows.append({"job_name": name, "state": "Uncleaved", **labels, "dft_energy_eV": round(before, 6)})
    rows.append(
        {"job_name": f"{name}-cleaved", "state": "Cleavage", "base_job_name": name, **labels}
        | {"cleave_z_frac": 0.5, "n_planes": 2, "dft_energy_eV": round(after, 6)}
        | {"dft_wsep_jm2": round((after - before) / (2 * whole.cell.area(2)) * JM2_PER_EV_A2, 4)}
    )

write("structures.extxyz", frames)
with open("table.csv", "w", newline="") as table:  # noqa: PTH123
    writer = csv.DictWriter(table, list(rows[1]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
