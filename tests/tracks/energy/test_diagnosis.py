"""The split of an error into a scale and a remainder."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from grainbench.quantities.diagnosis import diagnose


def diagnosis_of(**elements):
    """Each element is DFT's energies, the potential's, and the potential's a₀ where DFT's is 4."""
    rows = [
        {"element": element, "dft": dft, "model": model, "a0": a0}
        for element, (dfts, models, a0) in elements.items()
        for dft, model in zip(dfts, models, strict=True)
    ]
    table = pd.DataFrame(rows).assign(view=0, potential="p", family="fcc", prototype="fcc", dft_a0=4.0)
    return diagnose(table).query("family == 'fcc'").set_index("element")


def test_a_table_worked_out_by_hand():
    found = diagnosis_of(
        Cu=([1, 2, 3], [0.5, 1, 1.5], 4.04),  # softening alone
        Ni=([1, 2, 2], [3, 1, 2], 3.92),  # Σ model·DFT = Σ DFT², so no softening
        Al=([1, 2], [2, 2], 4.0),  # too few to split
    )
    columns = ["n", "mae_jm2", "scale", "scale_share", "residual_mae_jm2", "spearman", "a0_error_percent"]
    # Each of Ni's is corrected by the factor that fits the other two: 6/5, 7/13 and 5/10.
    left = np.array([3 * 6 / 5 - 1, 2 - 7 / 13, 2 - 2 * 5 / 10])
    expected = {
        "Cu": [3, 1, 0.5, 1, 0, 1, 1],
        "Ni": [3, 1, 1, 0, left.mean(), -(3**0.5) / 2, -2],
        "Al": [2, 0.5, np.nan, np.nan, np.nan, np.nan, 0],
        "__all__": [6, 1, 0.75, 0, left.mean() / 2, (1 - 3**0.5 / 2) / 2, 1],
    }
    for element, values in expected.items():
        assert found.loc[element, columns].tolist() == pytest.approx(values, nan_ok=True)
    assert found["magnetic"].dropna().to_dict() == {"Cu": False, "Ni": True, "Al": False}


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_least_squares_and_scipy(seed):
    rng = np.random.default_rng(seed)
    dft = rng.uniform(0, 2, 10)
    model = (0.7 * dft + rng.normal(0, 0.1, 10)).round(1)
    found = diagnosis_of(Cu=(dft, model, 4.0)).loc["Cu"]
    (scale,), *_ = np.linalg.lstsq(dft[:, None], model)
    factors = [np.linalg.lstsq(np.delete(model, k)[:, None], np.delete(dft, k))[0][0] for k in range(10)]
    left = factors * model - dft
    share = 1 - (left**2).sum() / ((model - dft) ** 2).sum()
    expected = [scale, share, np.abs(left).mean(), spearmanr(model, dft).statistic]
    assert found[["scale", "scale_share", "residual_mae_jm2", "spearman"]].tolist() == pytest.approx(expected)
    softer = diagnosis_of(Cu=(dft, 0.1 * model, 4.0)).loc["Cu"]
    assert softer["residual_mae_jm2"] == pytest.approx(found["residual_mae_jm2"])


def test_a_potential_that_gives_no_energy_is_not_mended_by_a_scale():
    found = diagnosis_of(Cu=([1, 2, 3], [0, 0, 0], 4.0)).loc["Cu"]
    assert found[["scale_share", "residual_mae_jm2"]].tolist() == [0, 2]
