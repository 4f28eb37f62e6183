import pytest

from tne_numba.gradcheck.bidne import cases


@pytest.mark.parametrize("case", cases(), ids=lambda case: case.term)
def test_the_step_follows_the_gradient(case):
    assert all(abs(gradient).max() > 1e-3 for gradient in case.numeric().values())
    assert max(case.errors().values()) < 1e-6
