"""Filters, newcomers and sides, which every model's `recommend` shares."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tests.base.models import make, network
from tne_numba.baselines import AdamicAdar

RANKERS = pytest.mark.parametrize("name", ["mtne", "bidne", "forecaster", "grarep", "rule"])


def unfitted(name):
    return AdamicAdar() if name == "rule" else make(name)


@cache
def fitted(name):
    return unfitted(name).fit(network())


@cache
def two_sided(name):
    frame = network()[["source", "target", "time"]]
    frame[["source", "target"]] = frame[["source", "target"]].map(lambda node: int(node[1:]))
    return unfitted(name).fit(tne.as_events(frame, bipartite=True))


def lists(table):
    return table.groupby("node", sort=False)["candidate"].agg(list).to_dict()


@RANKERS
def test_filters_apply_before_the_top_k_is_cut(name):
    model = fitted(name)
    full = lists(model.recommend(["n3", "n5"], k=149))
    allowed = full["n3"][-40:]
    banned = [node for node in allowed if node != "n5"][:3]
    table = model.recommend(["n3", "n5"], k=5, candidates=allowed, exclude=banned)
    kept = set(allowed) - set(banned)
    assert lists(table) == {x: [y for y in ys if y in kept][:5] for x, ys in full.items()}


@RANKERS
@pytest.mark.parametrize("form", [list, pd.DataFrame, np.array])
def test_an_excluded_pair_concerns_only_its_two_ends(name, form):
    model = fitted(name)
    full = lists(model.recommend(["n3", "n5", "stranger"], k=8))
    pairs = [("n3", full["n3"][0]), (full["n3"][2], "n3"), ("stranger", full["stranger"][1])]
    found = lists(model.recommend(list(full), k=4, exclude=form(pairs)))
    barred = {frozenset(pair) for pair in pairs}
    assert found == {x: [y for y in ys if {x, y} not in barred][:4] for x, ys in full.items()}


@RANKERS
def test_newcomers_get_a_list_and_are_counted(name, caplog):
    model = fitted(name)
    found = lists(model.recommend(["zed", "n3", "yan"], k=4, new_only=True))
    assert list(found) == ["zed", "n3", "yan"]
    assert found["zed"] == found["yan"]
    assert len(found["zed"]) == 4
    assert found["n3"] == lists(model.recommend("n3", k=4, new_only=True))["n3"]
    assert "2 of 3 nodes" in caplog.text


@RANKERS
def test_an_item_is_given_users_and_a_user_items(name):
    found = lists(two_sided(name).recommend([3, "item:3", "item:new", "new"], k=6))
    sides = {x: [y.partition(":")[0] for y in ys] for x, ys in found.items()}
    items, users = ["item"] * 6, ["user"] * 6
    assert sides == {"user:3": items, "item:3": users, "item:new": users, "new": items}


def test_bare_ids_name_items_among_candidates_and_in_pairs():
    table = two_sided("grarep").recommend(3, candidates=[3, 4, 5], exclude=[(3, 4)])
    assert set(table["candidate"]) == {"item:3", "item:5"}


@RANKERS
def test_a_row_does_not_depend_on_its_chunk(name, monkeypatch):
    whole = fitted(name).recommend(k=3, new_only=True)
    monkeypatch.setattr("tne_numba.base.recommender._CHUNK_ROWS", 37)
    chunks = list(fitted(name).recommend_chunks(k=3, new_only=True))
    assert len(chunks) == 5
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), whole, check_exact=True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"candidates": ["nobody"]}, "none of the candidates"),
        ({"exclude": pd.DataFrame(np.ones((2, 3)))}, "two columns"),
        ({"within": 5}, "no probabilities"),
        ({"given_active": True}, "give within too"),
        ({"nodes": ["n1", None]}, "missing"),
    ],
)
def test_a_bad_request_is_refused(options, words):
    with pytest.raises(tne.InputError, match=words):
        fitted("grarep").recommend(**options)


def test_nothing_to_recommend_gives_an_empty_table():
    for options in ({"nodes": []}, {"candidates": []}, {"nodes": "n1", "candidates": "n1"}):
        table = fitted("grarep").recommend(**options)
        assert table.shape == (0, 4)


def test_bare_ids_name_users_when_an_item_is_asked_about():
    table = two_sided("grarep").recommend("item:3", candidates=[3, 4, 5], exclude=[4])
    assert set(table["candidate"]) == {"user:3", "user:5"}


def test_candidates_on_the_askers_own_side_are_refused():
    with pytest.raises(tne.InputError, match="two sides"):
        two_sided("grarep").recommend(3, candidates=["user:4"])


@pytest.mark.parametrize(
    "pairs",
    [
        zip([3], [4], strict=True),
        {(3, 4)},
        pd.MultiIndex.from_tuples([(3, 4)]),
        pd.DataFrame({"song_id": [4], "user_id": [3]}),
        pd.DataFrame({"day": [1], "song_id": [4], "user_id": [3]}),
        tne.as_events([(3, 4, 1)]),
    ],
)
def test_pairs_to_exclude_in_other_forms(pairs):
    table = two_sided("grarep").recommend(3, candidates=[4, 5], exclude=pairs)
    assert table["candidate"].tolist() == ["item:5"]


def test_an_exclusion_that_cannot_apply_is_not_silent(caplog):
    model = fitted("grarep")
    with pytest.raises(tne.InputError, match="dictionary"):
        model.recommend("n3", exclude={"n3": ["n4"]})
    model.recommend("n3", exclude=["N4"])
    model.recommend("n3", exclude=[("n4", "a title")])
    assert "none of the ids to exclude" in caplog.text
    assert "no pair to exclude" in caplog.text


def test_a_rule_says_that_it_cannot_be_saved(tmp_path):
    with pytest.raises(tne.InputError, match="AdamicAdar cannot be saved"):
        fitted("rule").save(tmp_path / "rule.npz")
