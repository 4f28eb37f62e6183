"""All that is needed to train one snapshot's vectors, in rows of its own.

The snapshot's active nodes come first and move. Silent nodes follow, where a faded edge, a triad
or the supply of negatives calls for them, and stay where they are.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.bidne.settings import Settings
from tne_numba.bidne.triads import Triads, sample_triads
from tne_numba.engine.random import derive
from tne_numba.engine.schedule import Schedule
from tne_numba.graph.adjacency import Adjacency, adjacency
from tne_numba.graph.snapshots import upper_triangle

FAINTEST = 0.1  # an edge that has faded below this is forgotten
MAX_AGE = 12
MAX_FADED = 2_000_000  # with more old edges than this, the oldest snapshots are forgotten sooner
MAX_TRIADS = 1_000_000
_MEASURED_EDGES = 4096  # enough to tell the growth law's mean affinity to about 0.1%
BYSTANDERS = 1.0
SILENT_NOISE = 1.0


class Layer(NamedTuple):
    """One snapshot among its active nodes."""

    nodes: np.ndarray  # their rows among all nodes, ascending
    graph: Adjacency
    community: np.ndarray  # int32; −1 for none
    source: np.ndarray  # each edge once, as rows among all nodes
    target: np.ndarray
    strength: np.ndarray


class Pairs(NamedTuple):
    """What the hinge and the growth law read, besides the vectors."""

    strength: np.ndarray  # for each pair of the schedule, its weight in the hinge
    counted: np.ndarray  # bool: whether it is an edge in the growth law's link rate
    community: np.ndarray  # int32, for each row
    current: Adjacency  # the snapshot's own edges, which are never negatives
    n_moving: int


class Scene(NamedTuple):
    """One snapshot's training problem."""

    nodes: np.ndarray  # each row's number among all nodes
    schedule: Schedule
    pairs: Pairs
    triads: Triads
    measured: np.ndarray  # (2, edges): an even sample of the edges in the link rate
    n_counted: int  # how many such edges there are


def layer(
    nodes: np.ndarray, graph: sparse.csr_array, community: np.ndarray, weight_power: float
) -> Layer:
    """An edge's strength is its weight to `weight_power`, scaled to a mean of 1."""
    i, j, weight = upper_triangle(graph)
    strength = (weight / weight.max(initial=0)) ** np.float32(weight_power)
    strength *= len(strength) / max(strength.sum(dtype=np.float64), 1)
    return Layer(nodes, adjacency(graph), community, nodes[i], nodes[j], strength)


def memory_length(settings: Settings) -> int:
    """How many earlier snapshots a snapshot's training reads."""
    if not settings.causal:
        return 0
    if settings.fade >= FAINTEST ** (1 / MAX_AGE):
        return MAX_AGE
    return max(1, int(math.log(FAINTEST, settings.fade))) if settings.fade else 1


def build_scene(
    past: list[Layer], step: tuple[Layer, Layer] | None, n_seen: int, settings: Settings, seed: int
) -> Scene:
    """The scene of the snapshot `past[0]`; earlier ones follow it, latest first.

    `step` is the pair of snapshots whose closures and growth are trained into its vectors.
    """
    now = past[0]
    moving = np.zeros(n_seen, dtype=bool)
    moving[now.nodes] = True
    before = step[0] if step else None
    source, target, strength, counted = _springs(past, before, moving, settings.fade)

    needed = np.zeros(n_seen, dtype=bool)
    needed[source] = needed[target] = True
    if settings.causal:
        needed[
            np.random.default_rng(seed).integers(n_seen, size=int(BYSTANDERS * len(now.nodes)))
        ] = True
    if before:
        needed[before.nodes] = True
    nodes = np.concatenate([now.nodes, np.flatnonzero(needed & ~moving)], dtype=np.int32)
    row = np.empty(n_seen, dtype=np.int32)
    row[nodes] = np.arange(len(nodes))

    community = np.full(len(nodes), -1, dtype=np.int32)
    community[: len(now.nodes)] = now.community
    noise = np.ones(len(nodes))
    noise[len(now.nodes) :] = SILENT_NOISE
    schedule = Schedule(row[source], row[target], len(nodes), settings.n_negatives, noise=noise)
    pairs = Pairs(strength, counted, community, now.graph, len(now.nodes))
    triads = _triads(*(step or (now, now)), row, bool(step and settings.beta_triad), settings, seed)
    n_counted = len(before.source) if before else 0
    every = n_counted // _MEASURED_EDGES + 1
    ends = [before.source[::every], before.target[::every]] if before else np.empty((2, 0), int)
    return Scene(nodes, schedule, pairs, triads, row[np.array(ends)], n_counted)


def _springs(
    past: list[Layer], counted: Layer | None, moving: np.ndarray, fade: float
) -> tuple[np.ndarray, ...]:
    """The pairs with a moving end: each once, with its strengths of all ages added up."""
    parts, faded = [], 0
    for age, old in enumerate(past):
        kept = moving[old.source] | moving[old.target]
        faded += np.count_nonzero(kept) if age else 0
        if age > 1 and faded > MAX_FADED:
            break
        # The imaginary part marks an edge of the link rate, and comes through the sum unmixed.
        value = old.strength[kept] * np.float32(fade**age) + np.complex64(1j * (old is counted))
        parts.append((value, old.source[kept], old.target[kept]))
    value, source, target = map(np.concatenate, zip(*parts, strict=True))
    total = sparse.csr_array((value, (source, target)), shape=(len(moving),) * 2).tocoo()
    return total.row, total.col, total.data.real.copy(), total.data.imag > 0


def _triads(
    before: Layer, after: Layer, row: np.ndarray, wanted: bool, settings: Settings, seed: int
) -> Triads:
    later_row = np.searchsorted(after.nodes, before.nodes).astype(np.int32)
    later_row[np.append(after.nodes, -1)[later_row] != before.nodes] = -1
    count = min(len(before.source), MAX_TRIADS) if wanted else 0
    found = sample_triads(
        before.graph,
        after.graph,
        later_row,
        before.community,
        settings.alpha,
        count,
        derive(seed, 1),
    )
    return found._replace(nodes=row[before.nodes][found.nodes])
