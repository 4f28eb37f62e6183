"""What one snapshot's vectors are trained on: linked pairs, nodes for negatives, and triads.

The rows are the snapshot's own. Its active nodes come first and move. Silent nodes follow, where
an old edge, a triad or the supply of negatives calls for them, and stay where they are.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tne_numba.bidne.loss import Hinge, Triads
from tne_numba.bidne.partitions import Finder
from tne_numba.bidne.settings import Settings
from tne_numba.bidne.triads import sample_triads
from tne_numba.engine.adjacency import Adjacency, adjacency
from tne_numba.engine.random import derive
from tne_numba.graph.snapshots import Snapshots, upper_triangle

MIN_FADED = 0.1  # an edge that has faded below this is forgotten
SLOW_WEIGHT = 2.0  # in the slow part, of an edge that every remembered snapshot holds
_MIN_MEMORY = 3.0  # a shorter memory counts as this long, or single edges would pull too hard
MAX_AGE = 12
MAX_OLD_EDGES = 4_000_000  # with more than this, the oldest snapshots are forgotten sooner
MAX_TRIADS = 1_000_000
_MEASURED_EDGES = 8192  # edges from which the growth law's mean affinity is estimated
# An edge i < j is one int64, i·2³⁴ + j·2⁴. That leaves four bits for its age.
_I, _J, _AGE, _NODE = 34, 4, 2**4 - 1, 2**30 - 1


class SnapshotGraph(NamedTuple):
    """One snapshot among its active nodes."""

    nodes: np.ndarray  # their rows among all nodes, ascending
    graph: Adjacency
    community: np.ndarray  # int32; −1 for none
    edges: np.ndarray  # each once, as an int64 of its ends' rows among all nodes


class LinkedPairs(NamedTuple):
    """The pairs that one part of the vectors is trained on, and that part's hinge."""

    source: np.ndarray
    target: np.ndarray
    hinge: Hinge
    both_ways: bool = True  # whether a pass takes a pair from both ends, or from a random one


class SnapshotData(NamedTuple):
    """One snapshot's training data."""

    nodes: np.ndarray  # each row's number among all nodes
    community: np.ndarray  # of each active node
    n_edges: int
    parts: list[LinkedPairs]
    triads: Triads
    measured: np.ndarray  # (2, edges): an even sample of the edges in the growth law's link rate
    n_counted: int  # how many such edges there are


def training_data(
    graphs: Snapshots, communities: Finder, first: int, settings: Settings, seed: int
) -> Iterator[SnapshotData]:
    """The data of each snapshot from `first` on."""
    start = max(first - _memory_length(settings), 0)
    loaded = (snapshot_graph(graphs, a, communities) for a in range(start, len(graphs)))
    before, now = None, None
    old_edges: list[np.ndarray] = []
    for a in range(start, len(graphs)):
        now = now or next(loaded)
        after = None if settings.causal else next(loaded, None)
        if a >= first:
            step = (before, now) if before else (now, after) if after else None
            n_seen = int(graphs.n_seen[a])
            yield _snapshot_data(now, old_edges, step, n_seen, settings, derive(seed, a))
        if settings.causal:
            before, old_edges = now, _remember([now.edges, *old_edges], settings)
        now = after


def snapshot_graph(graphs: Snapshots, a: int, communities: Finder) -> SnapshotGraph:
    """Snapshot a in the form that kernels take."""
    nodes, graph = graphs.active(a), graphs.local(a)
    community = communities(a, graph) if len(nodes) else nodes
    i, j, _ = upper_triangle(graph)
    edges = nodes[i].astype(np.int64) << _I | nodes[j].astype(np.int64) << _J
    return SnapshotGraph(nodes, adjacency(graph), community, edges)


def measured_edges(edges: np.ndarray) -> np.ndarray:
    """An even sample along the last axis, from which the growth law's s is estimated."""
    return edges[..., :: edges.shape[-1] // _MEASURED_EDGES + 1]


def _ends(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (edges >> _I).astype(np.int32), (edges >> _J).astype(np.int32) & _NODE


def _memory_length(settings: Settings) -> int:
    """How many earlier snapshots a causal model reads."""
    fade = settings.fade if settings.n_slow else 0
    return max(1, sum(fade**age >= MIN_FADED for age in range(1, MAX_AGE + 1)))


def _remember(edges: list[np.ndarray], settings: Settings) -> list[np.ndarray]:
    """Of some snapshots' edges, latest first, those that the next snapshot reads."""
    room = np.searchsorted(np.cumsum(list(map(len, edges))), MAX_OLD_EDGES, side="right")
    return edges[: min(max(int(room), 1), _memory_length(settings))]


def _snapshot_data(
    now: SnapshotGraph,
    old_edges: list[np.ndarray],
    step: tuple[SnapshotGraph, SnapshotGraph] | None,
    n_seen: int,
    settings: Settings,
    seed: int,
) -> SnapshotData:
    """`step` is the pair of snapshots whose closures and growth are trained into these vectors."""
    n_active, active = len(now.nodes), np.zeros(n_seen, dtype=bool)
    active[now.nodes] = True
    source, target, ages = _recent_pairs([now.edges, *old_edges], active)

    needed = np.zeros(n_seen, dtype=bool)
    needed[source] = needed[target] = True
    if settings.causal:
        needed[np.random.default_rng(seed).integers(n_seen, size=n_active)] = True
    if step:
        needed[step[0].nodes] = True
    nodes = np.concatenate([now.nodes, np.flatnonzero(needed & ~active)], dtype=np.int32)
    row = np.empty(n_seen, dtype=np.int32)
    row[nodes] = np.arange(len(nodes))
    community = np.full(len(nodes), -1, dtype=np.int32)
    community[:n_active] = now.community

    current = ages & 1 > 0
    counted = ages & (2 if settings.causal else 1 if step else 0) > 0
    lasting = _lasting_weights(1 + len(old_edges), settings.fade)[ages]
    dense = 2 * len(now.graph.indices) > n_active**2 > 16
    if dense:  # where most pairs are linked, only their weights tell them apart
        weight = now.graph.weight[now.graph.indices > _entry_rows(now.graph)]
        lasting[current] *= weight / weight.mean(dtype=np.float64)
    pairs = row[source], row[target], current, counted, lasting
    parts = linked_pairs(*pairs, community, now.graph, dense, settings)

    edges = step[0].edges if step else now.edges[:0]
    count = min(len(edges), MAX_TRIADS) if settings.beta_triad else 0
    triads = _triads(*(step or (now, now)), row, count, settings.alpha, seed)
    measured = row[np.array(_ends(measured_edges(edges)))]
    return SnapshotData(nodes, now.community, len(now.edges), parts, triads, measured, len(edges))


def linked_pairs(
    source: np.ndarray,
    target: np.ndarray,
    current: np.ndarray,
    counted: np.ndarray,
    lasting: np.ndarray,
    community: np.ndarray,
    graph: Adjacency,
    dense: bool,
    settings: Settings,
) -> list[LinkedPairs]:
    """Each part's pairs and hinge: the table of "Two parts of a vector".

    Args:
        source: The first end of each pair of the recent snapshots.
        target: Its second end.
        current: Whether it is an edge of this snapshot.
        counted: Whether it is an edge in the growth law's link rate.
        lasting: Its weight h in the slow part.
        community: Each row's community.
        graph: This snapshot among its active nodes.
        dense: Whether too few pairs are unlinked to keep the slow part from collapsing.
    """
    real = lasting.dtype.type
    alpha, gamma, scale = real(settings.alpha), real(settings.gamma), real(settings.scale)
    published = Hinge(
        current.astype(real),
        counted,
        community,
        graph,
        settings.n_negatives,
        True,
        alpha,
        gamma,
        real(1),
    )
    if not settings.n_slow:
        return [LinkedPairs(source, target, published)]
    slow = published._replace(weight=lasting, n_negatives=1, skip_linked=not dense, scale=scale)
    ones = published.weight[current]
    fast = published._replace(weight=ones, counted=ones == 0, alpha=real(0.5))
    return [
        LinkedPairs(source, target, slow, both_ways=False),
        LinkedPairs(source[current], target[current], fast),
    ]


def _recent_pairs(
    edges: list[np.ndarray], active: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair with an active end once: its ends, and a bit for each age that links it."""
    keys = np.concatenate(edges)
    keys |= np.repeat(np.arange(len(edges), dtype=np.int8), list(map(len, edges)))
    keys = keys[np.logical_or(*map(active.take, _ends(keys)))]
    keys.sort()
    bits = np.uint16(1) << (keys.astype(np.uint16) & _AGE)
    keys |= _AGE
    first = np.ones(len(keys), dtype=bool)
    first[1:] = keys[1:] != keys[:-1]
    return *_ends(keys[first]), np.bitwise_or.reduceat(bits, np.flatnonzero(first))


def _lasting_weights(n_ages: int, fade: float) -> np.ndarray:
    """The slow part's weight h for each pattern of ages."""
    held = np.zeros(1)
    for age in range(n_ages):
        held = np.concatenate([held, held + fade**age])
    return (SLOW_WEIGHT * held / max(held[-1], _MIN_MEMORY)).astype(np.float32)


def _entry_rows(graph: Adjacency) -> np.ndarray:
    return np.repeat(np.arange(len(graph.indptr) - 1), np.diff(graph.indptr))


def _triads(
    before: SnapshotGraph,
    after: SnapshotGraph,
    row: np.ndarray,
    count: int,
    alpha: float,
    seed: int,
) -> Triads:
    later = np.searchsorted(after.nodes, before.nodes).astype(np.int32)
    later[np.append(after.nodes, -1)[later] != before.nodes] = -1
    found = sample_triads(before.graph, after.graph, later, before.community, alpha, count, seed)
    return found._replace(nodes=row[before.nodes][found.nodes])
