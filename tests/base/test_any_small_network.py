"""Seeded properties. They also run with bounds checks on, from test_checked_kernels.py."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tne_numba as tne
from tests.base.models import NAMES, answers, make
from tne_numba.errors import InputError

LARGE = 2**62  # a span of twice as much is refused
times = st.sampled_from(
    [
        st.integers(0, 3),
        st.integers(-LARGE, LARGE - 2),
        st.floats(-1e12, 1e12, allow_subnormal=False),
    ]
)


@st.composite
def event_lists(draw):
    node = st.integers(0, draw(st.integers(1, 8)))
    row = st.tuples(node, node, draw(times), st.sampled_from([1, 1, 1e-6, 3, 1e6]))
    rows = draw(st.lists(row, min_size=1, max_size=25))
    frame = pd.DataFrame(rows, columns=["source", "target", "time", "weight"])
    frame = frame if draw(st.booleans()) else frame.drop(columns="weight")
    return frame, draw(st.booleans())


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=20)
@given(drawn=event_lists())
def test_finite_answers_that_survive_saving(name, drawn, tmp_path_factory):
    frame, directed = drawn
    try:
        model = make(name).fit(tne.as_events(frame, directed=directed, stray_times="keep"))
    except InputError:
        assert (frame["source"] == frame["target"]).all()
        return
    assert np.isfinite(getattr(model, "embedding_", 0)).all()
    assert np.isfinite(model.recommend(k=2)["score"]).all()
    path = tmp_path_factory.getbasetemp() / "small.npz"
    model.save(path)
    assert answers(tne.load(path)) == answers(model)
