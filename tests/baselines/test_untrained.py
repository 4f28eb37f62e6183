import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tne_numba.baselines.untrained import (
    Activity,
    AdamicAdar,
    EdgeBank,
    Popularity,
    Recency,
    ThreeStepPaths,
    reference_rules,
)

SMALL = pd.DataFrame(
    [("a", "b", 0), ("a", "b", 1), ("a", "b", 2), ("c", "b", 6), ("c", "d", 9), ("d", "a", 10)],
    columns=["source", "target", "time"],
)


@pytest.fixture(scope="module")
def events():
    return tne.datasets.make_network(n_nodes=100, n_events=4000).events


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (EdgeBank(), [1, 0, 1, 1, 0]),
        (EdgeBank("window"), [0, 0, 1, 1, 0]),
        (EdgeBank("interval"), [0, 0, 0, 1, 0]),
        (EdgeBank("frequent"), [1, 0, 0, 0, 0]),
        (Activity(share=0.2), [0, 1, 2, 1, 1]),
        (Activity(share=1), [4, 4, 2, 4, 2]),
        (AdamicAdar(), [0, 0, 0, 0, 2 / np.log(2)]),
        (AdamicAdar(share=0.2), [0, 0, 0, 0, 1 / np.log(2)]),
        (AdamicAdar(popularity=1), 3**0.5 * (1e-4 + np.array([0, 0, 0, 0, 2 / np.log(2)]))),
        (Popularity(share=0.2), [0, 1, 2, 1, 1]),
        (Popularity(share=1), [2, 2, 2, 2, 2]),
        (ThreeStepPaths(None), [0.5, 0.5, 0.5, 0.5, 0]),
    ],
    ids=str,
)
def test_rules_by_hand(rule, expected):
    assert rule.fit(SMALL).score_links(list("abcda"), list("badac"), 11) == pytest.approx(expected)


def test_recency_puts_pairs_before_targets():
    found = Recency().fit(SMALL).score_links(list("dcabbb"), list("adbadc"), 11)
    assert (np.diff(found) < 0).all()


def test_recency_either_way_counts_replies():
    found = Recency(either_way=True).fit(SMALL).score_links(list("adab"), list("dabd"), 11)
    assert found[0] == found[1] > found[2] > 1 > found[3]


REFERENCES = [rules[-1] for rules in (reference_rules(False) | reference_rules(True)).values()]


@pytest.mark.parametrize("rule", REFERENCES, ids=str)
def test_rules_read_only_earlier_events(events, rule):
    frame = events[:900].to_frame()
    t = frame["time"][600]
    past, queries = frame[frame["time"] < t], (frame["source"], frame["target"], t)
    before = rule.fit(past).score_links(*queries)
    np.testing.assert_array_equal(rule.observe(frame[len(past) :]).score_links(*queries), before)


@pytest.mark.parametrize(
    "rule", [EdgeBank(), Recency(), Activity(), AdamicAdar(), *REFERENCES], ids=str
)
@pytest.mark.parametrize("new_only", [False, True])
def test_rules_recommend_their_best_scores(events, rule, new_only):
    table = rule.fit(events[:600]).recommend(k=4, new_only=new_only)
    nodes, linked = rule.nodes_, rule.events_.adjacency().toarray() > 0
    for row, node in enumerate(nodes[:20]):
        others = nodes[(nodes != node) & ~(linked[row] & new_only)]
        best = np.sort(rule.score_links(node, others))[::-1][:4]
        np.testing.assert_allclose(table[table["node"] == node]["score"], best, rtol=1e-6)
