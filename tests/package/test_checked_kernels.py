"""Kernels check no index in normal use. Here they run with every index checked."""

from tests.base.models import NAMES
from tests.package.processes import python

OUT_OF_BOUNDS = """
import numpy as np
from tne_numba.engine import kernel

try:
    kernel(lambda values: values[3])(np.zeros(8)[:3])
except IndexError:
    print("caught")
"""

AS_PLAIN_PYTHON = """
import numpy as np
from tests.base.models import NAMES, make
from tne_numba.datasets import make_network

events = make_network(n_nodes=8, n_events=30, n_communities=2).events
for name in NAMES:
    scores = make(name, n_components=2).fit(events).recommend(k=2)["score"]
    print(name, len(scores), np.isfinite(scores).all())
"""


def test_bounds_checks_reach_our_kernels():
    assert python("-c", OUT_OF_BOUNDS, NUMBA_BOUNDSCHECK=1) == "caught\n"


def test_no_model_leaves_its_arrays_on_any_small_network(cache, tmp_path):
    printed = python(
        *("-m", "pytest", "--basetemp", tmp_path, "tests/base/test_any_small_network.py"),
        NUMBA_BOUNDSCHECK=1,
        NUMBA_CACHE_DIR=cache.mkdir("checked-kernels"),
    )
    assert f"{len(NAMES)} passed" in printed


def test_every_model_runs_without_the_compiler():
    # The hash behind random numbers overflows on purpose, and NumPy warns of it.
    printed = python(
        "-W", "ignore:overflow encountered in scalar", "-c", AS_PLAIN_PYTHON, NUMBA_DISABLE_JIT=1
    )
    assert printed.splitlines() == [f"{name} 16 True" for name in NAMES]
