import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tne_numba.cli import main
from tne_numba.errors import InputError
from tne_numba.store.event_store import EventStore
from tne_numba.store.feature_table import FeatureTable, link_features

KEYS = ["source", "target", "time"]


def random_frame(seed, n_events=400, n_nodes=12, start=0, stop=100):
    rng = np.random.default_rng(seed)
    source, target = rng.integers(n_nodes, size=(2, n_events))
    rating = rng.choice([-10, -1, 0, 2.5, np.nan], n_events)
    columns = {"time": rng.integers(start, stop, n_events), "weight": rng.random(n_events) + 0.1}
    return pd.DataFrame({"source": source, "target": target, **columns, "rating": rating})


def features(frame, queries, half_lives=None, **reading):
    store = EventStore(tne.as_events(frame, values=["rating"], **reading))
    return link_features(store, *(queries[key] for key in KEYS), half_lives)


@pytest.mark.parametrize("seed", range(8))
def test_no_event_at_or_after_t_moves_a_feature_at_t(seed):
    """The future differs in its number of events, its nodes, its period and its weights."""
    frame, t = random_frame(seed), 1 + 13 * seed
    reading = {"directed": seed % 4 < 2, "time_unit": "h" if seed % 2 else None}
    past = frame[frame["time"] < t]
    future = random_frame(seed + 100, 3000, 40, t, t + 10**seed).assign(weight=1e6)
    queries = random_frame(seed + 200, 200, 45).assign(time=t)
    expected = features(past, queries, **reading)
    for whole in (frame, pd.concat([future, past])):
        pd.testing.assert_frame_equal(
            features(whole, queries, **reading), expected, check_exact=True
        )
    assert not features(frame, queries.assign(time=t + 1), **reading).equals(expected)


@pytest.mark.parametrize("half_life", ["20", "50ev"])
def test_columns_match_their_definitions(half_life):
    frame, (x, y, t) = random_frame(0, n_nodes=6), (3, 5, 80)
    row = features(frame, pd.DataFrame([(x, y, t)], columns=KEYS), [half_life]).iloc[0]
    past = frame[frame["time"] < t].sort_values(["time", "weight"])
    age = t - past["time"]
    if half_life == "50ev":
        age = len(past) + 1 - past["time"].rank(method="min")
    past["decay"] = 0.5 ** (age / float(half_life[:2]))
    histories = {
        "pair": (past["source"] == x) & (past["target"] == y),
        "reverse": (past["source"] == y) & (past["target"] == x),
        "source_sent": past["source"] == x,
        "source_received": past["target"] == x,
        "target_sent": past["source"] == y,
        "target_received": past["target"] == y,
    }
    for name, chosen in histories.items():
        own = past[chosen]
        rated = own.dropna()
        total = rated["rating"] @ rated["decay"]
        expected = {
            "count": len(own),
            "first_age": t - own["time"].min(),
            "last_age": t - own["time"].max(),
            f"count_{half_life}": own["decay"].sum(),
            "weight_sum": own["weight"].sum(),
            "rating_mean": own["rating"].mean(),
            f"rating_sum_{half_life}": total,
            f"rating_mean_{half_life}": total / rated["decay"].sum(),
        }
        found = row[[f"{name}_{column}" for column in expected]]
        np.testing.assert_allclose(found, list(expected.values()), rtol=1e-4, err_msg=name)


def test_motifs_and_missing_history_by_hand():
    rows = [("x", "m", 0, 4), ("m", "y", 1, 1), ("m", "n", 2, 1), ("n", "y", 3, -2)]
    frame = pd.DataFrame(rows, columns=[*KEYS, "rating"])
    queries = pd.DataFrame([("x", "y", 10**9), ("new", "y", 0)], ["a", "b"], KEYS)
    found = features(frame, queries, [1])
    motifs = found.loc["a", "shared_contacts":"path_weight"]
    np.testing.assert_allclose(motifs, [1, 1 / np.log(3), 1 / 3, 2**-0.5, 1, 6**-0.5], rtol=1e-6)
    assert found.loc["a", "target_received_rating_last"] == -2
    assert found.loc["a", "target_received_rating_mean_1"] == pytest.approx((1 / 4 - 2) / (5 / 4))
    missing = found.columns.str.endswith("_age")
    assert (found.loc["b", missing] == -1).all() and (found.loc["b", ~missing] == 0).all()


def test_dates_give_ages_in_seconds():
    frame = random_frame(0)
    dated = frame.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["time"], "h"))
    seconds = frame.assign(time=3600 * frame["time"])
    pd.testing.assert_frame_equal(features(dated, dated), features(seconds, seconds, time_unit="s"))


def test_added_events_count_and_a_pickled_table_agrees():
    frame = random_frame(0)
    store = EventStore(tne.as_events(frame[:100], values=["rating"]))
    assert link_features(store, [], [], []).shape[0] == 0
    store.add(store.conform(tne.as_events(frame[100:], values=["rating"])))
    assert link_features(store, 3, 5, 100)["source_sent_count"][0] == (frame["source"] == 3).sum()
    table, queries = FeatureTable(store.events, ["9ev", "3ev"]), store.queries(3, 5, 50)
    one, other = (next(t.frames(queries)) for t in (table, pickle.loads(pickle.dumps(table))))
    pd.testing.assert_frame_equal(one, other)


@pytest.mark.parametrize("half_lives", [[], [0], [-1], ["7D"], ["5ev", 3], ["nan"], range(1, 20)])
def test_bad_half_lives_are_refused(half_lives):
    with pytest.raises(InputError, match=r"half-li|span"):
        features(random_frame(0), random_frame(1), half_lives)


def test_the_manual_names_every_column():
    page = (Path(__file__).parents[2] / "docs" / "features.md").read_text()
    for column in features(random_frame(0), random_frame(1), [7]).columns:
        column = column.replace("_7", "_H").replace("rating_", "V_").replace("_weight_", "_V_")
        parts = [(column[:at], column[at:]) for at in range(len(column))]
        assert f"`{column}`" in page or any(f"`{a}`" in page and f"`{b}`" in page for a, b in parts)


def test_the_command_gives_the_same_from_events_queries_and_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = random_frame(0)
    frame.to_csv("events.csv", index=False)
    tne.Forecaster(n_epochs=1).fit(tne.read_events("events.csv", values=["rating"])).save("m.npz")
    expected = pd.concat([frame[KEYS], features(frame, frame)], axis=1)
    for line in (
        "events.csv --values rating --at events.csv -o at.csv",
        "m.npz --at events.csv -o model.csv",
        "events.csv --values rating -o all.csv",
    ):
        assert not main(["features", *line.split()])
    at, model, every = (pd.read_csv(f"{name}.csv") for name in ("at", "model", "all"))
    close = {"check_dtype": False, "rtol": 1e-4, "atol": 1e-5}
    for found in (at, model):
        pd.testing.assert_frame_equal(found, expected, **close)
    assert every["time"].is_monotonic_increasing
    pd.testing.assert_frame_equal(*(t.sort_values(KEYS, ignore_index=True) for t in (every, at)))
    assert main(["features", "m.npz", "--undirected"]) == 2
