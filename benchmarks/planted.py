"""Changes planted into a real network, and a copy of it in which nothing changes.

Each function takes and returns a frame of source, target and time, where time counts the
non-empty snapshots from 0.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.graph.snapshots import cut

MIN_PARTNERS = 8
MAX_OVERLAP = 0.15  # of two nodes' partners, the share that both have (Jaccard index)


def by_snapshot(events, snapshots):
    """The events without self-loops, among rows of nodes, timed by their non-empty snapshot."""
    sizes = np.diff(cut(events, snapshots).stretches).ravel()
    frame = pd.DataFrame({"source": events.source, "target": events.target})
    frame = frame.assign(time=np.repeat(np.arange(len(sizes)), sizes)).query("source != target")
    return frame.assign(time=pd.factorize(frame["time"])[0])


def swap(frame, at, seed, n_pairs=5):
    """Pairs of nodes with few partners in common trade ids from `at` on. Also returns the nodes."""
    random, n = np.random.default_rng(seed), _count(frame)
    before, after = _linked(frame[frame["time"] < at], n), _linked(frame[frame["time"] >= at], n)
    free = np.flatnonzero(np.minimum(before.sum(axis=1), after.sum(axis=1)) >= MIN_PARTNERS)
    linked = _linked(frame, n)[free]
    shared, degree = (linked @ linked.T).toarray(), linked.sum(axis=1)
    overlap = shared / (degree[:, None] + degree - shared)
    # Where everyone meets everyone, the tenth of pairs that overlap least have to do.
    pairs = np.argwhere(overlap <= max(MAX_OVERLAP, np.quantile(overlap, 0.1)))
    chosen = []
    for pair in free[random.permutation(pairs)]:
        if not set(pair) & set(chosen):
            chosen.extend(pair)
            if len(chosen) == 2 * n_pairs:
                break
    return _rename(frame, at, chosen, np.reshape(chosen, (-1, 2))[:, ::-1].ravel()), chosen


def reorganise(frame, at, seed, share=0.3):
    """A share of all nodes take each other's ids from `at` on."""
    n = _count(frame)
    chosen = np.random.default_rng(seed).permutation(n)[: round(share * n)]
    return _rename(frame, at, chosen, np.roll(chosen, 1))


def shuffle(frame, seed):
    """Each pair's events of one snapshot go together to a random snapshot."""
    ends = np.sort(frame[["source", "target"]], axis=1)
    group = frame.groupby([*ends.T, "time"]).ngroup().to_numpy()
    time = np.random.default_rng(seed).integers(frame["time"].max() + 1, size=group.max() + 1)
    return frame.assign(time=time[group])


def _count(frame):
    return max(frame["source"].max(), frame["target"].max()) + 1


def _linked(frame, n):
    ends = frame["source"], frame["target"]
    graph = sparse.csr_array((np.ones(len(frame)), ends), shape=(n, n))
    return (graph + graph.T).sign()


def _rename(frame, at, old, new):
    name, later = np.arange(_count(frame)), frame["time"] >= at
    name[old] = new
    return frame.assign(**{e: frame[e].mask(later, name[frame[e]]) for e in ("source", "target")})
