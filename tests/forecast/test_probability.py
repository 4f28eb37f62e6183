import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tne_numba.errors import InputError
from tne_numba.forecast.hazard import hazard_labels, probability_within

RATES = np.repeat([0.02, 0.1, 0.5], 20)  # events a day, from node i to node i + 1


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    source = np.repeat(np.arange(len(RATES)), rng.poisson(400 * RATES))
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(400 * rng.random(len(source)), "D")
    frame = pd.DataFrame({"source": source, "target": source + 1, "time": time})
    return tne.Forecaster().fit(tne.as_events(frame, directed=True))


@pytest.mark.parametrize("days", [1, 7, 30])
def test_poisson_pairs_get_their_true_probabilities(model, days):
    x = np.arange(len(RATES))
    error = model.predict_proba(x, x + 1, within=f"{days}D") - (1 - np.exp(-RATES * days))
    tolerance = [0.15, 0.08, 0.08]  # a pair of the rarest kind has only some eight events
    assert (np.abs(error.reshape(3, -1).mean(axis=1)) < tolerance).all()
    for never in ((x + 1, x), (x, (x + 30) % 60)):  # the reverse, and pairs that have not met
        assert model.predict_proba(*never, within=f"{days}D").mean() < 0.03


def test_an_active_source_is_all_but_sure_to_meet_its_only_target(model):
    x = np.arange(len(RATES))
    assert model.predict_proba(x, x + 1, "1D", given_active=True).mean() > 0.8
    assert model.predict_proba(x, (x + 30) % 60, "1D", given_active=True).mean() < 0.03


def test_the_chance_grows_with_the_span_however_that_is_written(model):
    chances = [model.predict_proba(3, 4, span)[0] for span in ("1s", "1h", "7D", "300D", "9000D")]
    assert chances[0] > 0 and (np.diff(chances) > 0).all() and chances[-1] <= 1
    assert model.predict_proba(3, 4, pd.Timedelta(days=7))[0] == chances[2]
    assert model.predict_proba(3, 4, "week")[0] == chances[2]


@pytest.mark.parametrize("given_active", [False, True])
def test_recommend_adds_the_same_probabilities(model, given_active):
    options = {"within": "7D", "given_active": given_active}
    table = model.recommend([3, 50, "newcomer"], k=3, **options)
    expected = model.predict_proba(table["node"], table["candidate"], **options)
    np.testing.assert_array_equal(table["probability"], expected)


@pytest.mark.parametrize("within", [7, "7", "soon", "-1D", "0D", None, "NaT"])
def test_bad_spans_are_refused(model, within):
    with pytest.raises(InputError):
        model.predict_proba(3, 4, within)


def test_labels_stop_at_the_event_or_where_the_data_end():
    wait, observed = np.array([2, 3, np.inf, 3]), np.array([9, 9, 9, 3])
    labels = hazard_labels(wait, observed, np.array([1.0, 2, 4]))
    assert labels[:, :4].tolist() == [[0, 1, -1, -1], [0, 0, 1, -1], [0, 0, 0, -1], [0, 0, -1, -1]]


def test_even_hazards_halve_the_survival_in_each_bin():
    z, ends = np.zeros((1, 16)), np.array([1.0, 2, 4])
    found = [probability_within(z, span, ends)[0] for span in (1, 2, 3, 4, 8)]
    assert found == pytest.approx(1 - 0.5 ** np.array([1, 2, 2.5, 3, 4]))
