"""A model's own package may ignore a head, or pick one unasked. The adapters refuse both."""

import pytest

from grainbench.core.errors import InputError
from grainbench.runtime.model import check_head


@pytest.mark.parametrize(
    ("good", "bad", "heads", "message"),
    [
        ("mine", None, ["default", "mine"], r"`head` is needed \(this model's heads: default, mine\)"),
        (None, "Omat", ["Omat24"], "did you mean 'Omat24'"),
        (None, "Omat24", [], "this model's heads: none"),
    ],
)
def test_a_head_must_be_the_models_and_leave_no_choice(good, bad, heads, message):
    check_head(good, heads)
    with pytest.raises(InputError, match=message):
        check_head(bad, heads)
