"""Communities that are causal, steady, and keep their numbers from snapshot to snapshot.

Each snapshot's edges are added to a decayed sum of the earlier ones. The Leiden method improves
the previous partition on that graph, and each community takes the number of the earlier one with
which it shares most members.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from tne_numba.engine.adjacency import Adjacency
from tne_numba.graph.leiden import leiden
from tne_numba.graph.snapshots import Snapshots

DECAY = 0.8  # the share of its weight that an edge keeps past a full snapshot
MIN_DEGREE = 5  # the weight for each node that thin snapshots may build up
MIN_WEIGHT = 0.1  # an edge that has decayed to this is dropped
MAX_OLD_ENTRIES = 8_000_000  # beyond this, the lightest edges are dropped sooner
SURPRISE = 8.0  # the log-likelihood ratio at which a node has left its community
MARGIN = 0.01  # `leiden`'s margin, times the share of all weight that is from earlier snapshots

_tracked: WeakKeyDictionary[Snapshots, list[np.ndarray]] = WeakKeyDictionary()


def tracked_communities(graphs: Snapshots) -> list[np.ndarray]:
    """All of `track_communities`, computed once for these snapshots."""
    if graphs not in _tracked:
        _tracked[graphs] = list(track_communities(graphs))
    return _tracked[graphs]


def track_communities(
    graphs: Snapshots,
    done: Sequence[np.ndarray] = (),
    given: Callable[[int], np.ndarray] | None = None,
) -> Iterator[np.ndarray]:
    """For each snapshot after `done`, the int32 community of each of its active nodes.

    Args:
        graphs: The snapshots. None is read before its turn.
        done: What this gave for the first snapshots. The rest come out as in one run.
        given: A function from a snapshot to its active nodes' communities, from 0 or −1 for none.
            These are then only renumbered.
    """
    latest = np.full(graphs.events.n_nodes, -1, dtype=np.int32)
    history, n_numbers = sparse.csr_array((0, 0), dtype=np.float32), 0
    ties = np.zeros((2, len(latest)), dtype=np.float32)
    for a in range(len(graphs)):
        active = graphs.active(a)
        if len(active) and not given:
            graph = graphs.local(a)
            left = active[_have_left(graph, latest[active], ties, active)]
            history = _add_snapshot(history, graph, active, left)
        if a < len(done):
            labels = done[a]
        elif not len(active):
            labels = latest[active]
        elif given:
            labels = _renumber(given(a), latest[active], np.arange(len(active)), n_numbers)
        else:
            margin = MARGIN * max(1 - graph.nnz / float(history.data.sum()), 0.0)
            nodes, found = _partition(history, latest, margin)
            labels = _renumber(found, latest[nodes], np.searchsorted(nodes, active), n_numbers)
        latest[active], n_numbers = labels, max(n_numbers, labels.max(initial=-1) + 1)
        if a >= len(done):
            yield labels


def edge_strength(graph: sparse.csr_array) -> np.ndarray:
    """What each entry counts for: 1, or where most pairs are linked, its weight over the mean."""
    if 2 * graph.nnz > graph.shape[0] ** 2 > 16:
        return np.maximum(graph.data / graph.data.mean(dtype=np.float64), 1e-6, dtype=np.float32)
    return np.ones(graph.nnz, dtype=np.float32)


def _have_left(
    graph: sparse.csr_array, community: np.ndarray, ties: np.ndarray, active: np.ndarray
) -> np.ndarray:
    """Which active nodes have far fewer partners in their own community than they used to have.

    `ties` is every node's decayed count of such partners and of all partners, and is updated.
    """
    theirs, starts = community[graph.indices], graph.indptr[:-1]
    inside = np.add.reduceat(
        theirs == np.repeat(community, np.diff(graph.indptr)), starts, dtype=int
    )
    count = np.add.reduceat(theirs >= 0, starts, dtype=int)
    now = np.stack([inside, count]) * (community >= 0)
    share, usual = now[0] / np.maximum(now[1], 1), (ties[0, active] + 1) / (ties[1, active] + 2)
    surprise = now[1] * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual))
    left = (surprise > SURPRISE) & (share < usual / 2)
    ties[:, active] = (DECAY * ties[:, active] + now) * ~left
    return left


def _add_snapshot(
    history: sparse.csr_array, graph: sparse.csr_array, active: np.ndarray, left: np.ndarray
) -> sparse.csr_array:
    """Decay `history` in place, drop the old edges of the nodes that `left`, and add `graph`."""
    old, n = history.data, max(history.shape[0], active[-1] + 1)
    old *= np.float32(_decay(history, graph.nnz))
    floor = MIN_WEIGHT
    if len(old) > MAX_OLD_ENTRIES:
        floor = max(floor, np.partition(old, -MAX_OLD_ENTRIES)[-MAX_OLD_ENTRIES])
    old[old <= floor] = 0  # the sum below leaves zeros out
    history.resize((n, n))
    if len(left):
        gone = np.zeros(n, dtype=bool)
        gone[left] = True
        history.data[gone[history.indices] | np.repeat(gone, np.diff(history.indptr))] = 0
    indptr = np.zeros(n + 1, dtype=graph.indptr.dtype)
    indptr[active + 1] = np.diff(graph.indptr)
    entries = edge_strength(graph), active[graph.indices], indptr.cumsum(dtype=indptr.dtype)
    return history + sparse.csr_array(entries, shape=(n, n))


def _decay(history: sparse.csr_array, n_new: int) -> float:
    """Old edges lose about as much weight as the new ones bring, but at most 1 − `DECAY`.

    A large history loses at least a twentieth, which keeps the cost linear in the events.
    """
    n_nodes = np.count_nonzero(np.diff(history.indptr))
    weight = max(history.data.sum(dtype=np.float64), MIN_DEGREE * n_nodes, 1)
    return max(1 - max(n_new / weight, min(history.nnz / 1e6, 0.05)), DECAY)


def _partition(
    history: sparse.csr_array, latest: np.ndarray, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that have an edge in `history`, and their communities, starting from `latest`."""
    linked = np.diff(history.indptr) > 0
    nodes, row = np.flatnonzero(linked), np.cumsum(linked, dtype=np.int32) - 1
    indptr = np.append(history.indptr[nodes], history.nnz).astype(np.int64)
    graph = Adjacency(indptr, row.take(history.indices), history.data)
    start = latest[nodes]
    new = np.flatnonzero(start < 0)
    start[new] = start.max() + 1 + np.arange(len(new))
    if 2 * len(new) > len(nodes):  # one pass from nothing leaves nodes in the wrong place
        start = leiden(graph, start)
    return nodes, leiden(graph, start, margin)


def _renumber(
    found: np.ndarray, earlier: np.ndarray, wanted: np.ndarray, n_numbers: int
) -> np.ndarray:
    """The lasting numbers of `found[wanted]`, given the same nodes' `earlier` numbers.

    An earlier number goes to the community that holds most of its members. One that is offered
    several takes that of the most members. The others get new numbers, the largest first.
    """
    number = np.full(found.max() + 2, -1, dtype=np.int32)  # the last is for −1
    both = (found >= 0) & (earlier >= 0)
    pairs, shared = np.unique(found[both] * np.int64(n_numbers) + earlier[both], return_counts=True)
    new, old = np.divmod(pairs[np.argsort(-shared, kind="stable")], max(n_numbers, 1))
    offers = np.sort(np.unique(old, return_index=True)[1])
    taken = offers[np.unique(new[offers], return_index=True)[1]]
    number[new[taken]] = old[taken]
    found = found[wanted]
    born, size = np.unique(found[(number[found] < 0) & (found >= 0)], return_counts=True)
    number[born[np.argsort(-size, kind="stable")]] = n_numbers + np.arange(len(born))
    return number[found]
