import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import tne_numba as tne
from tne_numba.changes.communities import track_communities
from tne_numba.engine.adjacency import adjacency
from tne_numba.graph import leiden as leiden_module
from tne_numba.graph.leiden import leiden
from tne_numba.graph.snapshots import cut


def test_leiden_is_as_good_as_networkx_louvain_in_any_batches(monkeypatch):
    graph = nx.powerlaw_cluster_graph(600, 3, 0.5, seed=0)
    matrix = adjacency(nx.to_scipy_sparse_array(graph))
    labels = leiden(matrix, leiden(matrix))
    groups = [np.flatnonzero(labels == c) for c in range(labels.max() + 1)]
    theirs = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
    assert nx.community.modularity(graph, groups) > theirs - 0.01
    monkeypatch.setattr(leiden_module, "_ENTRIES", 7)
    assert np.array_equal(labels, leiden(matrix, leiden(matrix)))


def test_leiden_follows_weights_splits_its_start_and_leaves_isolated_nodes_alone():
    ring = np.roll(np.diag([9.0, 9, 1, 9, 9, 1]), 1, axis=1)
    graph = adjacency(sparse.csr_array(np.pad(ring + ring.T, (0, 1))))
    for start in (None, np.array([0, 0, 0, 0, 0, 0, 1])):
        assert adjusted_rand_score(leiden(graph, start), [0, 0, 0, 1, 1, 1, 2]) == 1
    assert leiden(adjacency(sparse.csr_array((3, 3)))).tolist() == [0, 1, 2]


@pytest.fixture(scope="module")
def network():
    return tne.datasets.make_network(200, 12_000, 4)


def test_communities_are_the_planted_ones_and_keep_their_numbers(network):
    graphs = cut(network.events, 8)
    truth = network.labels[network.events.nodes].to_numpy()
    labels = list(track_communities(graphs))
    pooled = np.concatenate([truth[graphs.active(a)] for a in range(8)])
    assert adjusted_rand_score(pooled, np.concatenate(labels)) > 0.95


def test_a_well_observed_node_changes_community_at_once():
    data = tne.datasets.make_network(200, 40_000, 4, n_switching=6, skew=0)
    graphs, rows = cut(data.events, 8), data.events.index.rows(data.switched.index)
    labels = list(track_communities(graphs))
    assert np.flatnonzero(labels[3] != labels[4]).tolist() == sorted(rows)
    assert np.array_equal(list(track_communities(graphs, labels[:5])), labels[5:])


def test_later_events_change_nothing_and_a_run_can_be_resumed(network):
    graphs = cut(network.events, "1D")
    whole = list(track_communities(graphs))
    early = list(track_communities(cut(network.events[: graphs.stretches[30, 1]], "1D")))
    resumed = early + list(track_communities(graphs, early))
    assert np.array_equal(np.concatenate(resumed), np.concatenate(whole))


def test_given_communities_are_only_renumbered():
    graphs = cut(tne.as_events([sparse.csr_array(np.ones((5, 5)))] * 3))
    given = np.array([[1, 1, 1, 0, 0], [0, 0, -1, 5, 5], [2, 2, 1, 0, 0]])
    labels = np.array(list(track_communities(graphs, given=given.__getitem__)))
    assert labels.tolist() == [[0, 0, 0, 1, 1], [0, 0, -1, 1, 1], [0, 0, 2, 1, 1]]


def test_weights_decide_where_all_pairs_are_linked():
    truth = np.arange(12) // 4
    matrix = sparse.csr_array(1 + 9.0 * (truth[:, None] == truth))
    *_, labels = track_communities(cut(tne.as_events([matrix] * 2)))
    assert adjusted_rand_score(truth, labels) == 1
