import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from tne_numba import datasets
from tne_numba.datasets.download import SOURCES
from tne_numba.graph.snapshots import cut

PUBLISHED = {  # nodes, interactions, classes, snapshots
    "school": (178, 9_324, 5, None),
    "dblp": (28_085, 222_165, 10, None),
    "digg": (30_398, 87_627, None, None),
    "reality-call": (6_809, 52_050, None, None),
    "fb-messages": (1_899, 61_734, None, 7),
    "ia-facebook": (44_686, 753_242, None, 24),
    "ia-contacts-dublin": (10_972, 415_912, None, 10),
    "ia-retweet-pol": (18_470, 61_157, None, 6),
    "academic": (48_521, 848_539, None, 17),
    "uci": (1_899, 59_835, None, None),
    "enron": (184, 125_235, None, None),
    "highschool-2012": (180, 45_047, 5, None),
    "hospital": (75, 32_424, 4, None),
    "workplace-2013": (92, 9_827, 5, None),
    "bitcoin-alpha": (3_783, 24_186, None, None),
    "bitcoin-alpha-labelled": (3_783, 24_186, None, None),
    "wikipedia": (9_227, 157_474, None, None),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_each_set_has_its_published_size(name, real_data, monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)  # nothing may be downloaded
    n_nodes, n_interactions, n_classes, n_snapshots = PUBLISHED[name]
    data = datasets.load(name)
    events, stepped = data.events, name in ("ia-facebook", "academic")
    assert (events.n_nodes, events.weights().sum()) == (n_nodes, n_interactions)
    assert events.nodes.dtype == "int64"
    assert (events.clock.steps is not None) == (events.weight is not None) == stepped
    sorted_ends = name in ("dblp", "workplace-2013", "highschool-2012", "hospital")
    assert events.directed != (stepped or sorted_ends)
    if n_classes:
        assert data.labels.nunique() == n_classes
        assert sorted(data.labels.index) == sorted(events.nodes)
    if n_snapshots:
        snapshots = cut(events.without_loops(), data.snapshots, data.stride)
        assert len(snapshots) == n_snapshots
    if name == "academic":
        assert sum(snapshots[a].nnz for a in range(17)) == 2 * 901_060
    if name == "wikipedia":
        assert events.is_target.sum() == 1000
    if name == "bitcoin-alpha-labelled":
        assert data.event_labels.sum() == 874
        assert (events.values["rating"][data.event_labels == 1] < 0).all()
    if name == "digg":
        assert "Stands in for MTNE's Digg" in repr(data)


def test_every_file_is_pinned_to_a_commit_and_a_checksum():
    table = pd.read_csv(SOURCES)
    assert set(table["dataset"]) == set(datasets.names()) == set(PUBLISHED)
    assert table["sha256"].str.fullmatch("[0-9a-f]{64}").all()
    assert table["url"].str.match("https://.+/[0-9a-f]{40}/").all()


def test_every_set_is_credited_and_stand_ins_are_labelled():
    table = datasets.describe()
    assert (table[["citation", "licence"]].map(len) > 0).all(axis=None)
    assert table["stands_in_for"].dropna().index.tolist() == ["digg", "reality-call"]


def test_the_readme_lists_every_set():
    text = (Path(__file__).parents[2] / "data" / "README.md").read_text(encoding="utf-8")
    assert set(datasets.names()) <= set(re.findall(r"^\| `(.+?)`", text, re.MULTILINE))
