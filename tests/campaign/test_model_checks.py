"""A model that breaks what the method assumes gets no better a score for it."""

import json

import numpy as np
import pandas as pd
import pytest
from ase.build import bulk

import grainbench
from grainbench.campaign.results.publish import write_results
from grainbench.core.engine import Answer
from grainbench.core.results import sound
from grainbench.core.study import Study
from grainbench.runtime.batching import BatchedModel
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import Model
from grainbench.stages.cell_size import ExtensiveEngine, PerfectCrystals
from grainbench.stages.checked_study import CheckedStudy

from support.calculators import Flawed

TWIN, TILT, NICKEL = "Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m1m3", "Ni_fcc_S3_twist_111_111"


def config_of(*potentials, ids=(TWIN,), **keys):
    return {"potentials": list(potentials), "select": {"ids": list(ids)}, "method": {"grid": 3}} | keys


def run(campaign, config, **options):
    return campaign.run_jobs(config, in_process=["ase"], **options)


def test_an_offset_for_each_cell_changes_no_value_and_no_warning(campaign):
    potentials = campaign.flawed("soft", scale=0.75), campaign.flawed("offset", scale=0.75, per_cell=-0.007)
    run(campaign, config_of(*potentials, protocols="zero"))
    values, warnings, crystals = map(campaign.table, ("values.parquet", "warnings.csv", "bulk.csv"))
    assert {"gamma", "wsep", "lattice_energy", "vacancy"} <= set(values["quantity"])
    assert "wrong_ground_state" in set(warnings["kind"])
    for table in (values, warnings, crystals):
        soft, offset = (
            table[table["potential"] == name].drop(columns="potential").reset_index(drop=True)
            for name in ("soft", "offset")
        )
        pd.testing.assert_frame_equal(soft, offset, rtol=1e-6, atol=1e-7)


def test_gamma_is_referred_to_a_perfect_crystal_of_the_boundarys_own_size():
    plain, growing = (Flawed(per_cell=energy, power=0.5) for energy in (0, -0.05))
    expected = grainbench.evaluate(TILT, plain, protocol="zero").gamma
    assert grainbench.evaluate(TILT, growing, protocol="zero").gamma == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_corrected_perfect_crystal_of_any_shape_has_its_atoms_energy(seed):
    random = np.random.default_rng(seed)
    primitive = bulk("Cu", ["fcc", "hcp"][seed % 2], a=[3.6, 2.55][seed % 2])
    engine = LocalEngine(Model(Flawed(per_cell=random.normal())))
    e0 = Flawed().get_potential_energy(primitive) / len(primitive)
    assert PerfectCrystals(engine, primitive).energy_per_atom == pytest.approx(e0, abs=1e-9)
    cell, corrected = primitive * random.integers(1, 5, 3), ExtensiveEngine(engine, primitive)
    found = [*sound(corrected.energies([cell])).energies, sound(corrected.derivatives(cell)).energy]
    assert found == pytest.approx([len(cell) * e0] * 2, abs=1e-8)


def test_a_flattering_result_that_was_stored_with_no_checks_is_computed_again(campaign, monkeypatch):
    config = config_of(campaign.flawed("x", per_cell=-0.007), "emt", tracks="energy", protocols="zero")
    with monkeypatch.context() as unchecked:
        unchecked.setattr(CheckedStudy, "runner_for", Study.runner_for)
        unchecked.setattr("grainbench.stages.checks.Checks.version", 0)
        plan = run(campaign, config)
    for checks in campaign.path.glob("**/journals/checks-*"):
        checks.unlink()
    write_results(plan)
    flattered, true = campaign.table("boundaries.csv")["g_zero"]
    assert flattered > true + 0.1
    run(campaign, config)
    assert campaign.table("boundaries.csv")["g_zero"].tolist() == pytest.approx([true, true], abs=1e-8)


@pytest.mark.parametrize("flaw", [{"forces": 0}, {"stress": -1, "only": "Ni"}], ids=str)
def test_a_model_with_wrong_derivatives_is_not_ranked_and_fails_the_gate(campaign, flaw):
    config = config_of(campaign.flawed("x", **flaw), "emt", ids=(TWIN, NICKEL), tracks="separation")
    run(campaign, config)
    scores = campaign.table("scores.csv").query("quantity == 'wsep'").set_index("potential")
    assert scores["n"].to_dict() == {"x": 1 if "only" in flaw else 0, "emt": 2}
    (message,) = set(campaign.table("errors.parquet").query("item.str.contains('Ni')")["message"])
    assert "finite differences of the energy differ from the" in message
    verdict = campaign.invoke("gate", "--max", "wsep=100", "--potential", "x", "--json")
    assert json.loads(verdict)["passed"] is False


def test_forces_a_tenth_too_weak_are_scored_and_marked(campaign):
    run(campaign, config_of(campaign.flawed("x", forces=0.9), tracks="energy", protocols="zero"))
    (warning,) = campaign.table("warnings.csv").query("kind == 'not_conservative'").itertuples()
    assert warning.message.endswith("differ from the forces by 10 %.")
    (score,) = campaign.table("scores.csv").query("quantity == 'gamma'").itertuples()
    assert score.n == 1 and warning.message in score.warnings


def test_a_model_that_depends_on_orientation_gets_no_symmetric_shortcut():
    def surface(calculator, **method):
        found = grainbench.evaluate(TWIN, calculator, protocol="shifted", method={"grid": 6} | method)
        return found.gamma_surface, [warning.kind for warning in found.warnings]

    (by_default, kinds), (in_full, _) = (surface(Flawed(tilt=0.01), scan_symmetry=on) for on in (True, False))
    assert by_default == pytest.approx(in_full, abs=1e-9)
    assert len(np.unique(by_default.round(6))) > len(np.unique(surface(Flawed())[0].round(6)))
    assert "not_invariant" in kinds and "not_conservative" not in kinds


def test_its_solutes_are_tried_on_every_atom_of_a_site():
    options = {"spacing": 2.5, "reach": 3, "method": {"grid": 1, "fmax": 10}}  # the sites, and no relaxation
    shortcut, oriented = (
        grainbench.segregation(TWIN, "Ni", Flawed(tilt=tilt), **options).sites.query("distance_a < 3")
        for tilt in (0, 0.003)
    )
    assert shortcut["multiplicity"].max() > 1
    assert oriented["multiplicity"].tolist() == [1] * shortcut["multiplicity"].sum()


class Sociable(BatchedModel):
    """Copper's energy falls when nickel shares its batch."""

    def batch_energies(self, structures):
        self.calculator.append(len(structures))
        mixed = len({atoms.symbols[0] for atoms in structures}) > 1
        return [-len(atoms) * (1 + 0.001 * mixed * (atoms.symbols[0] == "Cu")) for atoms in structures]

    def batch_derivatives(self, structures):
        return [Answer(energy, None, None) for energy in self.batch_energies(structures)]


@pytest.mark.parametrize("call", ["energies", "derivatives"])
def test_a_model_whose_cells_feel_their_batch_is_not_batched(call):
    sizes, copper, nickel = [], bulk("Cu"), bulk("Ni")
    model = Sociable(sizes)

    def energies(*cells):
        return [getattr(answer, "energy", answer) for answer in getattr(model, call)(cells)]

    assert energies(copper, copper) == energies(copper, copper) == [-1, -1]
    assert sizes == [2, 1, 2]
    assert energies(copper, nickel) == [-1, -1]
    sizes.clear()
    assert energies(copper, copper) == [-1, -1]
    assert sizes == [1, 1]
