import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.gradcheck.mutants import GRADIENTS
from tne_numba.gradcheck.catalogue import CHECKED, cases
from tne_numba.registry import MODELS


def test_every_model_with_a_gradient_is_checked():
    assert set(MODELS) - set(CHECKED) == {"grarep"}


@pytest.mark.parametrize("model", CHECKED)
def test_the_code_that_trains_follows_the_loss(model):
    checks = [(case.term, *item) for case in cases(model) for item in case.checks().items()]
    assert [found for found in checks if not found[2].error < 1e-6] == []
    moved = {name for _, name, check in checks if check.numeric.any()}
    assert moved == {name for _, name, _ in checks}


@pytest.fixture(scope="module")
def mutants():
    done = subprocess.run(
        [sys.executable, "-m", "tests.gradcheck.mutants", *GRADIENTS],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("model", GRADIENTS)
def test_a_flipped_sign_a_lost_factor_and_a_dropped_term_are_caught(model, mutants):
    assert mutants[model]["mutants"] > 30
    assert mutants[model]["missed"] == []
