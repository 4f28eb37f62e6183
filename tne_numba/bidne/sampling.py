"""All that is needed to train one snapshot's vectors, in rows of its own.

The snapshot's active nodes come first and move. Silent nodes follow, where an old edge, a triad
or the supply of negatives calls for them, and stay where they are.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.bidne.loss import Triads
from tne_numba.bidne.settings import Settings
from tne_numba.bidne.triads import sample_triads
from tne_numba.engine.adjacency import Adjacency, adjacency
from tne_numba.engine.schedule import Schedule
from tne_numba.graph.snapshots import upper_triangle

FAINTEST = 0.1  # an edge that has faded below this is forgotten
SLOW_WEIGHT = 0.6  # in the slow part, of an edge that every remembered snapshot holds
MAX_AGE = 12
MAX_OLD_EDGES = 2_000_000  # with more than this, the oldest snapshots are forgotten sooner
MAX_TRIADS = 1_000_000
_MEASURED_EDGES = 8192  # edges from which the growth law's mean affinity is estimated


class SnapshotGraph(NamedTuple):
    """One snapshot among its active nodes."""

    nodes: np.ndarray  # their rows among all nodes, ascending
    graph: Adjacency
    community: np.ndarray  # int32; −1 for none
    source: np.ndarray  # each edge once, as rows among all nodes
    target: np.ndarray


class Pairs(NamedTuple):
    """What the hinge and the growth law read, besides the vectors."""

    lasting: np.ndarray  # for each pair of the schedule, its weight h in the slow part
    current: np.ndarray  # bool: whether it is an edge of this snapshot
    counted: np.ndarray  # bool: whether it is an edge in the growth law's link rate
    community: np.ndarray  # int32, for each row
    graph: Adjacency  # the snapshot's own edges, which are never negatives
    n_active: int
    split: int  # the column between the slow and the fast part
    dense: bool  # too few pairs are unlinked to hold the slow part open, so any node is a negative


class SnapshotData(NamedTuple):
    """One snapshot's training problem."""

    nodes: np.ndarray  # each row's number among all nodes
    schedule: Schedule
    pairs: Pairs
    triads: Triads
    measured: np.ndarray  # (2, edges): an even sample of the edges in the link rate
    n_counted: int  # how many such edges there are


def snapshot_graph(
    nodes: np.ndarray, graph: sparse.csr_array, community: np.ndarray
) -> SnapshotGraph:
    """A snapshot in the form that kernels take."""
    i, j, _ = upper_triangle(graph)
    return SnapshotGraph(nodes, adjacency(graph), community, nodes[i], nodes[j])


def memory_length(settings: Settings) -> int:
    """How many earlier snapshots a snapshot's training reads."""
    if not settings.causal:
        return 0
    fade = settings.fade if settings.layout.n_slow else 0
    return max(1, sum(fade**age >= FAINTEST for age in range(1, MAX_AGE + 1)))


def snapshot_data(
    past: list[SnapshotGraph],
    step: tuple[SnapshotGraph, SnapshotGraph] | None,
    n_seen: int,
    settings: Settings,
    seed: int,
) -> SnapshotData:
    """The training data of the snapshot `past[0]`; earlier ones follow it, latest first.

    `step` is the pair of snapshots whose closures and growth are trained into its vectors.
    """
    now, before = past[0], step[0] if step else None
    n_active, moving = len(now.nodes), np.zeros(n_seen, dtype=bool)
    moving[now.nodes] = True
    source, target, lasting, current, counted = _remembered(past, before, moving, settings.fade)

    needed = np.zeros(n_seen, dtype=bool)
    needed[source] = needed[target] = True
    if settings.causal:
        needed[np.random.default_rng(seed).integers(n_seen, size=n_active)] = True
    if before:
        needed[before.nodes] = True
    nodes = np.concatenate([now.nodes, np.flatnonzero(needed & ~moving)], dtype=np.int32)
    row = np.empty(n_seen, dtype=np.int32)
    row[nodes] = np.arange(len(nodes))

    community = np.full(len(nodes), -1, dtype=np.int32)
    community[:n_active] = now.community
    noise = np.ones(len(nodes))
    schedule = Schedule(row[source], row[target], len(nodes), settings.n_negatives, noise=noise)
    split, dense = settings.layout.split, 2 * len(now.graph.indices) > n_active**2 > 16
    if dense:
        lasting[current] *= _relative_weights(now.graph)
    pairs = Pairs(lasting, current, counted, community, now.graph, n_active, split, dense)
    n_counted = len(before.source) if before else 0
    every = n_counted // _MEASURED_EDGES + 1
    ends = [before.source[::every], before.target[::every]] if before else np.empty((2, 0), int)
    count = min(n_counted, MAX_TRIADS) if settings.beta_triad else 0
    triads = _triads(*(step or (now, now)), row, count, settings.alpha, seed)
    return SnapshotData(nodes, schedule, pairs, triads, row[np.array(ends)], n_counted)


def _remembered(
    past: list[SnapshotGraph], counted: SnapshotGraph | None, moving: np.ndarray, fade: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each pair with a moving end once: source, target, and the first three fields of `Pairs`."""
    parts, n_old = [], 0
    for age, old in enumerate(past):
        kept = moving[old.source] | moving[old.target]
        n_old += int(kept.sum()) if age else 0
        if age > 1 and n_old > MAX_OLD_EDGES:
            break
        source, target = old.source[kept], old.target[kept]
        parts.append((np.full(len(source), 1 << age, np.uint16), source, target))
    bit, source, target = map(np.concatenate, zip(*parts, strict=True))
    # Adding up a pair's entries leaves a bit for each age at which it was an edge.
    ages = sparse.csr_array((bit, (source, target)), shape=(len(moving),) * 2).tocoo()
    patterns = np.arange(1 << len(parts))
    held = np.sum([fade**age * (patterns >> age & 1) for age in range(len(parts))], axis=0)
    lasting = (SLOW_WEIGHT * held / held[-1]).astype(np.float32)
    counted_bit = sum(1 << age for age, old in enumerate(past) if old is counted)
    flags = ages.data & 1 > 0, ages.data & counted_bit > 0
    return ages.row, ages.col, lasting[ages.data], *flags


def _relative_weights(graph: Adjacency) -> np.ndarray:
    """Each edge's weight over the mean. Where most pairs are linked, only that tells them apart."""
    weight = upper_triangle(sparse.csr_array(graph[::-1], shape=(len(graph.indptr) - 1,) * 2))[2]
    return weight / weight.mean(dtype=np.float64)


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
