import numpy as np
import pytest

from tne_numba.gradcheck.baselines import CASES


@pytest.mark.parametrize("model", CASES)
def test_each_step_follows_its_loss(model):
    for case in CASES[model]():
        assert all(np.abs(slope).max() > 1e-3 for slope in case.numeric().values()), case.term
        assert max(case.errors().values()) < 1e-6, case.term
