"""MTNE's loss and its SGD step. Derived in docs/gradients/mtne.md, with the same symbols.

    λ(x,y,t) = −d(x,y) + Σ_m a[type(x,m,y)] · T(x,m,y,t)
    L        = −log σ(λ(x,y,t)) − Σ_k log σ(−λ(x,n_k,t))

T joins the triad's two legs η (terms.py): their sum as published, their product by default.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tne_numba.engine.deferred import (
    DeferredUpdates,
    apply_deferred,
    deferred_springs,
    freeze,
    pull_deferred,
)
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import distance, prefetch_row, prefetch_row_write, pull, zero_rows
from tne_numba.engine.scalars import HALF, ONE, TWO, clip, sigmoid
from tne_numba.engine.schedule import Batch
from tne_numba.engine.simd import prefetch, prefetch_write
from tne_numba.engine.trainer import Objective
from tne_numba.engine.workers import Workers
from tne_numba.graph.history import History
from tne_numba.mtne.search import TriadFinder
from tne_numba.mtne.terms import lifting_leg, memory, published_leg, score_gradient, type_lifts
from tne_numba.mtne.triads import (
    CANDIDATE,
    MIDDLE,
    TYPE,
    X_LEG,
    Y_LEG,
    Triads,
    candidate,
)

LOG_DECAY_LIMIT = 12.0
SCORE_LIMIT = 8.0  # reached only by a type that always closes, whose best score is infinite
_DECAY_PACE = 20.0
# The columns of a triad's notes, which the forward pass leaves for the backward pass.
_T, _BY_DX, _BY_DY, _BY_RHO_X, _BY_RHO_Y = range(5)


class Network(NamedTuple):
    """What training reads and never changes."""

    history: History
    clock: np.ndarray  # the time of each tick, in the model's own unit
    tick: np.ndarray  # of each pair that is trained on
    weight: np.ndarray  # of each such pair, about 1; empty if they are all 1
    max_repeats: int  # how many of a leg's latest events count
    lifting: bool  # the default triad term, not the published one


class Nodes(NamedTuple):
    """The parameters that belong to nodes."""

    vectors: np.ndarray  # u
    log_decay: np.ndarray  # ρ, with δ = e^ρ


class Work(NamedTuple):
    """What one call of `sgd_step` knows of the types, and its scratch."""

    lift: np.ndarray  # a, by type
    by_lift: np.ndarray  # ∂L/∂a, summed over the batch
    decay_pace: float
    intensity: np.ndarray  # λ of each of a sample's candidates
    g: np.ndarray  # ∂L/∂λ of each
    notes: np.ndarray  # T and its four derivatives, for each of a sample's triads


class MTNEObjective(Objective):
    """Trains `nodes` in place. `shared` is the nine type scores s, at `pace` times the rate."""

    def __init__(
        self,
        network: Network,
        find_triads: TriadFinder,
        nodes: Nodes,
        scores: np.ndarray,
        pace: np.ndarray,
    ) -> None:
        self.network, self.find_triads, self.nodes = network, find_triads, nodes
        self.shared, self.pace = scores, pace
        self.deferred = deferred_springs(
            nodes.vectors, network.history.indptr, network.history.partner
        )

    def step(self, batch: Batch, rate: float, shared: np.ndarray) -> float:
        network, real = self.network, self.nodes.vectors.dtype.type
        width = batch.negatives.shape[1] + 1
        lifts = type_lifts(shared, network.lifting)
        # Padded rows keep this thread's scratch off the cache lines of another's.
        intensity, g = zero_rows(2, width, real)[:, :width]
        work = Work(
            lift=lifts.astype(real),
            by_lift=zero_rows(1, len(lifts), np.float64)[0, : len(lifts)],
            decay_pace=real(decay_pace(lifts, network.lifting)),
            intensity=intensity,
            g=g,
            notes=np.empty((width * self.find_triads.search.max_triads, 5), real),
        )
        triads = self.find_triads(batch)
        loss = sgd_step(batch, triads, network, self.nodes, self.deferred, work, real(rate))
        move = rate * self.pace * score_gradient(lifts, work.by_lift, network.lifting)
        np.minimum(shared - move.clip(-0.5, 0.5), SCORE_LIMIT, out=shared)
        return loss

    def end_epoch(self, workers: Workers) -> None:
        freeze(self.nodes.vectors, self.deferred.anchors, workers)
        apply_deferred(self.nodes.vectors, [self.deferred], 0.5, workers)


def decay_pace(lifts: np.ndarray, lifting: bool) -> float:
    """The decays' rate, as a multiple of the vectors'.

    The default term's ∂L/∂ρ is a product of five factors below 1 and the lift, so the pace makes
    up for the first and takes out the second.
    """
    return _DECAY_PACE / max(1.0, lifts.max()) if lifting else 1.0


@kernel
def sgd_step(
    batch: Batch,
    triads: Triads,
    network: Network,
    nodes: Nodes,
    deferred: DeferredUpdates,
    work: Work,
    rate: float,
) -> float:
    """Move vectors and decays sample by sample, and return the batch's loss."""
    vectors, width = nodes.vectors, len(work.g)
    loss, pending = 0.0, 1.0
    for i in range(len(batch.source)):
        if i + 1 < len(batch.source):
            _prefetch_sample(batch, i + 1, triads, network, nodes, deferred)
        x = batch.source[i]
        weight = network.weight[batch.pair[i]] if len(network.weight) else ONE

        for k in range(width):
            y = candidate(batch, i, k)
            work.intensity[k] = -distance(vectors, x, vectors, y if y >= 0 else x)
        triads_forward(batch, i, triads, network, nodes, deferred, work)

        likelihood = 1.0
        for k in range(width):
            sign = ONE if k == 0 else -ONE
            right = sigmoid(sign * work.intensity[k]) if candidate(batch, i, k) >= 0 else ONE
            likelihood *= np.float64(right)
            work.g[k] = weight * sign * (right - ONE)
        if weight == ONE and pending * likelihood > 1e-200:  # one logarithm serves many samples
            pending *= likelihood
        else:
            loss -= weight * math.log(likelihood + 1e-300) + math.log(pending)
            pending = 1.0

        for k in range(width):
            if candidate(batch, i, k) >= 0:  # ∂λ/∂d = −1, so the spring's strength is −2·rate·g
                pull(vectors, x, candidate(batch, i, k), clip(-TWO * rate * work.g[k], HALF))
        triads_backward(batch, i, triads, network, nodes, deferred, work, rate)
    return loss - math.log(pending)


@inline
def triads_forward(
    batch: Batch,
    i: int,
    triads: Triads,
    network: Network,
    nodes: Nodes,
    deferred: DeferredUpdates,
    work: Work,
) -> None:
    """Add a[type]·T to λ for each triad of sample i, and note T's derivatives."""
    first, last = triads.indptr[i], triads.indptr[i + 1]
    if first == last:
        return
    x, now = batch.source[i], network.clock[network.tick[batch.pair[i]]]
    decay_x = decay_y = math.exp(nodes.log_decay[x])
    table, notes = triads.table, work.notes
    for j in range(first, last):
        k, m = table[j, CANDIDATE], table[j, MIDDLE]
        y = candidate(batch, i, k)
        if j == first or k != table[j - 1, CANDIDATE]:
            decay_y = math.exp(nodes.log_decay[y])
        d_x = distance(nodes.vectors, x, deferred.anchors, m)
        d_y = distance(nodes.vectors, y, deferred.anchors, m)
        eta_x, by_dx, by_rho_x = _leg(network, table[j, X_LEG], now, d_x, decay_x)
        eta_y, by_dy, by_rho_y = _leg(network, table[j, Y_LEG], now, d_y, decay_y)
        term = eta_x * eta_y if network.lifting else eta_x + eta_y
        by_eta_x = eta_y if network.lifting else ONE
        by_eta_y = eta_x if network.lifting else ONE
        work.intensity[k] += work.lift[table[j, TYPE]] * term
        n = j - first
        notes[n, _T] = term
        notes[n, _BY_DX], notes[n, _BY_RHO_X] = by_eta_x * by_dx, by_eta_x * by_rho_x
        notes[n, _BY_DY], notes[n, _BY_RHO_Y] = by_eta_y * by_dy, by_eta_y * by_rho_y


@inline
def triads_backward(
    batch: Batch,
    i: int,
    triads: Triads,
    network: Network,
    nodes: Nodes,
    deferred: DeferredUpdates,
    work: Work,
    rate: float,
) -> None:
    """Pass g back through each triad of sample i: to its type, two springs and two decays."""
    x, table, notes = batch.source[i], triads.table, work.notes
    for j in range(triads.indptr[i], triads.indptr[i + 1]):
        k, kind, n = table[j, CANDIDATE], table[j, TYPE], j - triads.indptr[i]
        y, m = candidate(batch, i, k), table[j, MIDDLE]
        work.by_lift[kind] += work.g[k] * notes[n, _T]
        step = rate * work.g[k] * work.lift[kind]  # rate · ∂L/∂T
        spring_x, spring_y = TWO * step * notes[n, _BY_DX], TWO * step * notes[n, _BY_DY]
        pull_deferred(nodes.vectors, deferred, x, m, table[j, X_LEG], clip(spring_x, HALF))
        pull_deferred(nodes.vectors, deferred, y, m, table[j, Y_LEG], clip(spring_y, HALF))
        _move_decay(nodes.log_decay, x, work.decay_pace * step * notes[n, _BY_RHO_X])
        _move_decay(nodes.log_decay, y, work.decay_pace * step * notes[n, _BY_RHO_Y])


@inline
def _leg(
    network: Network, entry: int, now: float, d: float, decay: float
) -> tuple[float, float, float]:
    s, ds_drho = memory(network.history, network.clock, entry, now, decay, network.max_repeats)
    return lifting_leg(d, s, ds_drho, decay) if network.lifting else published_leg(d, s, ds_drho)


@inline
def _move_decay(log_decay: np.ndarray, node: int, step: float) -> None:
    log_decay[node] = clip(log_decay[node] - clip(step, HALF), LOG_DECAY_LIMIT)


@inline
def _prefetch_sample(
    batch: Batch, i: int, triads: Triads, network: Network, nodes: Nodes, deferred: DeferredUpdates
) -> None:
    prefetch(network.tick, batch.pair[i])
    prefetch_row_write(nodes.vectors, batch.source[i])
    for k in range(batch.negatives.shape[1] + 1):
        prefetch_row_write(nodes.vectors, candidate(batch, i, k))
    for j in range(triads.indptr[i], triads.indptr[i + 1]):
        prefetch_write(nodes.log_decay, batch.source[i])
        prefetch_write(nodes.log_decay, candidate(batch, i, triads.table[j, CANDIDATE]))
        prefetch_row(deferred.anchors, triads.table[j, MIDDLE])
        for entry in (triads.table[j, X_LEG], triads.table[j, Y_LEG]):
            prefetch(network.history.tick, entry)
            prefetch(network.history.previous, entry)
            prefetch_write(deferred.step, entry)
