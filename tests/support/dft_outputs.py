"""Stand-ins for DFT codes: EMT's numbers, in the lines of each code's output that a reader needs."""

import gzip
import io

import ase.io
import numpy as np
import pandas as pd
from ase import units
from ase.calculators.emt import EMT
from ase.calculators.singlepoint import SinglePointCalculator
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS

TWIN, TILT = "Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m21"
CONFIG = {"select": {"ids": [TWIN, TILT]}, "tracks": "energy", "protocols": "zero"}
ZERO = -3.7  # eV per atom, so that a γ without its bulk run is far off
ENTROPY = 0.002  # eV per atom between the free energy and that at zero smearing


def imported(folder, outputs, *options):
    for name, text in outputs.items():
        (path := folder.path / "dft" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    printed = folder.invoke("import-dft", "dft", *options)
    return pd.read_csv("imported/runs.csv", keep_default_na=False).set_index("run"), printed


def relaxed(atoms, cell=False):
    """The first and the last step."""
    atoms = atoms.copy()
    atoms.calc = EMT()
    first = computed(atoms)
    BFGS(FrechetCellFilter(atoms) if cell else atoms, logfile=None).run(1e-4 if cell else 0.02)
    return [first, computed(atoms)]


def computed(atoms):
    atoms = atoms.copy()
    atoms.calc = EMT()
    energy = atoms.get_potential_energy() + ZERO * len(atoms)
    atoms.calc = SinglePointCalculator(
        atoms, energy=energy, forces=atoms.get_forces(), stress=atoms.get_stress()
    )
    return atoms


def mesh(atoms, spacing):
    return " ".join(str(int(n)) for n in np.ceil(2 * np.pi * atoms.cell.reciprocal().lengths() / spacing))


def rows(numbers, form="{}"):
    return "\n".join(form.format(" ".join(f"{x:.9f}" for x in row), i=i) for i, row in enumerate(numbers, 1))


def free_energy(atoms):
    return atoms.get_potential_energy() - ENTROPY * len(atoms)


def outcar(steps, cutoff=400, converged=True, spacing=0.2):
    text = f""" vasp.6.4.2
 POTCAR:    PAW_PBE Cu 22Jun2005
 POTCAR:    PAW_PBE Cu 22Jun2005
 generate k-points for: {mesh(steps[0], spacing)}
   ions per type = {len(steps[0])}
 Startparameter for this run:
   PREC   = accura    normal or accurate
   ISPIN  =      1    spin polarized calculation?
   ENCUT  =  {cutoff:.1f} eV
   NELM   =     60;   NELMIN=  2
   NSW    =     99    number of steps for IOM
   IBRION =      2    ionic relax
   ISMEAR =     1;   SIGMA  =   0.20  broadening in eV
   LREAL  =      F    real-space projection
"""
    for number, atoms in enumerate(steps, 1):
        last = 12 if converged or atoms is not steps[-1] else 60
        text += f"""----- Iteration {number}(   1) -----
----- Iteration {number}(  {last}) -----
----- aborting loop because EDIFF is reached -----
  in kB {rows([-atoms.get_stress()[[0, 1, 2, 5, 3, 4]] / units.GPa * 10])}
      direct lattice vectors
{rows(atoms.cell)}
 POSITION                                       TOTAL-FORCE (eV/Angst)
 -----
{rows(np.hstack([atoms.positions, atoms.get_forces()]))}
  FREE ENERGIE OF THE ION-ELECTRON SYSTEM (eV)
  -----
  free  energy   TOTEN  = {free_energy(atoms):.8f} eV

  energy  without entropy= 0.0  energy(sigma->0) = {atoms.get_potential_energy():.8f}
"""
    return text + " reached required accuracy\n General timing and accounting informations for this job:\n"


def vasprun(steps, cutoff=400, converged=True, spacing=0.2):
    def array(name, numbers):
        return f'<varray name="{name}">{rows(numbers, "<v>{}</v>")}</varray>'

    def structure(atoms):
        positions = array("positions", atoms.get_scaled_positions())
        return f"<crystal>{array('basis', atoms.cell)}</crystal>{positions}"

    whole = {"ISPIN": 1, "ISMEAR": 1, "NELM": 60, "NSW": 99, "IBRION": 2}
    text = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<modeling><kpoints>
<generation><v type="int" name="divisions">{mesh(steps[0], spacing)}</v></generation></kpoints>
<parameters>{"".join(f'<i type="int" name="{name}">{value}</i>' for name, value in whole.items())}
<i name="ENMAX">{cutoff:.8f}</i><i name="SIGMA">0.2000</i><i type="string" name="PREC">Accurate</i>
<i type="logical" name="LREAL"> F </i></parameters>
<atominfo><array name="atoms"><set>{"<rc><c>Cu</c></rc>" * len(steps[0])}</set></array>
<array name="atomtypes"><set><rc><c>Cu</c><c> PAW_PBE Cu 22Jun2005 </c></rc></set></array></atominfo>
<structure name="initialpos">{structure(steps[0])}</structure>
"""
    for atoms in steps:
        energy = f"""<energy><i name="e_fr_energy">{free_energy(atoms):.8f}</i>
<i name="e_0_energy">{atoms.get_potential_energy():.8f}</i></energy>"""
        iterations = 12 if converged or atoms is not steps[-1] else 60
        text += f"""<calculation>{f"<scstep>{energy}</scstep>" * iterations}
<structure>{structure(atoms)}</structure>{array("forces", atoms.get_forces())}
{array("stress", -atoms.get_stress(voigt=False) / units.GPa * 10)}{energy}</calculation>
"""
    return text + "</modeling>\n"


def pw(steps, cutoff=400, converged=True):
    codata, first = units.create_units("2006"), steps[0]
    bohr, rydberg = codata["Bohr"], codata["Ry"]
    text = f"""     Program PWSCF v.7.3 starts
     number of atoms/cell      = {len(first)}
     kinetic-energy cutoff     = {cutoff / 10:.4f}  Ry
     Exchange-correlation= PBE
                           (   1   4   3   4   0   0   0)
     celldm(1)=   1.000000
     crystal axes: (cart. coord. in units of alat)
{rows(first.cell / bohr, "a({i}) = ( {} )")}
     PseudoPot. # 1 for Cu read from file:
     ./Cu.upf
     MD5 check sum: {"ab" * 16}
     site n.     atom                  positions (alat units)
{rows(first.positions / bohr, "  {i}  Cu  tau(  {i}) = ( {} )")}
"""
    for atoms in steps:
        if atoms is not first:
            text += f"CELL_PARAMETERS (angstrom)\n{rows(atoms.cell)}\n\n"
            text += f"ATOMIC_POSITIONS (angstrom)\n{rows(atoms.positions, 'Cu {}')}\n"
        if atoms is steps[-1] and not converged:
            text += "     convergence NOT achieved after 100 iterations: stopping\n"
            break
        text += f"""!    total energy              = {atoms.get_potential_energy() / rydberg:.9f} Ry
     Forces acting on atoms (cartesian axes, Ry/au):

{rows(atoms.get_forces() * bohr / rydberg, "  atom {i} type  1   force = {}")}
          total   stress  (Ry/bohr**3)
{rows(-atoms.get_stress(voigt=False) * bohr**3 / rydberg)}
"""
    return text + "   JOB DONE.\n"


def castep(steps, cutoff=400, converged=True, spacing=0.2, dispersion=0.0):
    """`dispersion` is a share of each energy, which is printed apart."""
    text = f""" | Welcome to Academic Release CASTEP version 23.1 |
 ******** Title ********
 type of calculation                            : geometry optimization
 using functional                               : Perdew Burke Ernzerhof
 plane wave basis set cut-off                   :   {cutoff:.4f}   eV
 ****************
     Files used for pseudopotentials:
        Cu Cu_C19_PBE_OTF.usp

     -------------
     MP grid size for SCF calculation is {mesh(steps[0], spacing)}
"""
    for number, atoms in enumerate(steps):
        energy, free = atoms.get_potential_energy(), free_energy(atoms)
        text += f" LBFGS: starting iteration {number} with trial guess\n" * bool(number)
        text += f"""     Unit Cell
     Real Lattice(A)      Reciprocal Lattice(1/A)
{rows(np.hstack([atoms.cell, 2 * np.pi * atoms.cell.reciprocal()]))}

     Cell Contents
     Total number of ions in cell = {len(atoms)}

     x  Element    Atom        Fractional coordinates of atoms  x
{rows(atoms.get_scaled_positions(), " x  Cu  {i}  {}  x")}
     xxxxxx
Final energy, E             = {(2 * energy - free) * (1 - dispersion):.8f} eV
Final free energy (E-TS)    = {free * (1 - dispersion):.8f} eV
NB est. 0K energy (E-0.5TS)      = {energy * (1 - dispersion):.8f} eV
"""
        if dispersion:
            text += f"Dispersion corrected final free energy* (Ecor.-TS) = {free:.8f} eV\n"
            text += f"NB dispersion corrected est. 0K energy* = {energy:.8f} eV\n"
        text += f""" ******** Forces ********
{rows(atoms.get_forces(), " * Cu  {i}  {}  *")}
 *   *
 ******** Stress Tensor ********
{rows(atoms.get_stress(voigt=False) / units.GPa, " *  x  {}  *")}
 *   *
 *   *
"""
    ending = "completed successfully." if converged else "failed to converge after 99 steps"
    return text + f" LBFGS: Geometry optimization {ending}\nFinalisation time   =  0.1 s\n"


def extxyz(steps, cutoff=400, converged=True):
    stream = io.StringIO()
    for step in steps:
        atoms = step.copy()
        atoms.calc, atoms.info = step.calc, {"encut": cutoff, "converged": converged}
        ase.io.write(stream, atoms, format="extxyz")
    return stream.getvalue()


WRITERS = {"OUTCAR": outcar, "vasprun.xml": vasprun, "pw.out": pw, "cell.castep": castep, "dft.xyz": extxyz}
