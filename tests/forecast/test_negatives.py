import numpy as np
import pytest

import tne_numba as tne
from tne_numba.forecast.negatives import NOBODY, NegativeSampler, without_repeats
from tne_numba.store.event_store import EventStore


@pytest.mark.parametrize("kind", ["directed", "undirected", "bipartite"])
def test_candidates_are_drawn_as_often_as_the_loss_assumes(kind):
    frame = tne.datasets.make_network(n_nodes=150, n_events=1500).events.to_frame()
    events = tne.as_events(frame, directed=kind != "undirected", bipartite=kind == "bipartite")
    store, n, x = EventStore(events), 4000, events.source[-1]
    sampler = NegativeSampler(events, store.index, store.targets(), 3, np.random.default_rng(0))
    source, time = np.full(n, x), np.full(n, events.time[-1] + 1)
    drawn = sampler.draw(source, time, events.n_nodes)
    distinct = without_repeats(drawn)
    seen = np.bincount(distinct[distinct != NOBODY], minlength=events.n_nodes) / n

    linked = events.adjacency().toarray() > 0
    allowed = np.ones(len(linked), bool) if events.is_target is None else events.is_target
    assert not seen[~allowed].any()
    target = np.flatnonzero(allowed & (np.arange(len(linked)) != x))[None]
    allocation = linked[x] / linked.sum(axis=1) @ linked
    evidence = np.array([allowed.sum()]), linked[x][target], allocation[target]
    log_pi = sampler.log_inclusion(source[:1], time[:1], target, drawn[:1], *evidence)
    np.testing.assert_allclose(np.exp(log_pi), seen[target], atol=0.04)
    assert np.exp(log_pi).sum() == pytest.approx(seen[target].sum(), rel=0.03)
