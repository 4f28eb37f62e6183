"""One SGD step of MTNE, as the engine calls it: the loop over a batch, and the learning rates."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.deferred import DeferredUpdates, apply_deferred, deferred_springs, freeze
from tne_numba.engine.jit import kernel
from tne_numba.engine.rows import prefetch_row, prefetch_row_write, zero_rows
from tne_numba.engine.schedule import Batch
from tne_numba.engine.trainer import Objective
from tne_numba.engine.workers import Workers
from tne_numba.mtne.loss import (
    Activations,
    Parameters,
    backward,
    forward,
    lift_backward,
    lift_forward,
)
from tne_numba.mtne.sampling import Positives, Samples
from tne_numba.mtne.triads import X_MIDDLE, TriadFinder, Triads

_AHEAD = 3  # samples, for prefetching
SCORE_LIMIT = 8.0  # reached only by a type that always closes, whose best score is infinite


class MTNEObjective(Objective):
    """Trains `vectors` and `log_decay` in place. `shared` is the nine type scores s.

    The scores move once a batch, at `score_multiplier` times the learning rate.
    """

    def __init__(
        self,
        positives: Positives,
        find_triads: TriadFinder,
        vectors: np.ndarray,
        log_decay: np.ndarray,
        scores: np.ndarray,
        lifting: bool,
        score_multiplier: np.ndarray | float = 1.0,
    ) -> None:
        self.positives, self.find_triads = positives, find_triads
        self.vectors, self.log_decay, self.shared = vectors, log_decay, scores
        self.lifting, self.score_multiplier = lifting, score_multiplier
        history = find_triads.history
        self.deferred = deferred_springs(vectors, history.indptr, history.partner)

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        real = self.vectors.dtype.type
        samples = self.positives.samples(batch)
        triads = self.find_triads(samples)
        lift = lift_forward(shared, self.lifting)
        params = Parameters(self.vectors, self.log_decay, lift.astype(real), self.lifting)
        # Padded rows keep this thread's scratch off the cache lines of another's.
        intensity, g = zero_rows(2, samples.candidates.shape[1], real)
        out = Activations(intensity, g, np.empty((len(triads.table), 5), real))
        grad_lift = zero_rows(1, len(lift), np.float64)[0, : len(lift)]
        rates = real(learning_rate), real(decay_multiplier(lift, self.lifting))
        loss = sgd_step(samples, triads, params, self.deferred, out, grad_lift, *rates)
        move = learning_rate * self.score_multiplier * lift_backward(lift, grad_lift, self.lifting)
        shared -= move.clip(-0.5, 0.5)
        np.minimum(shared, SCORE_LIMIT, out=shared)
        return loss

    def end_epoch(self, workers: Workers) -> None:
        freeze(self.vectors, self.deferred.anchors, workers)
        apply_deferred(self.vectors, [self.deferred], 0.5, workers)


def decay_multiplier(lift: np.ndarray, lifting: bool) -> float:
    """The decays' learning rate, as a multiple of the vectors'.

    The default term's ∂L/∂ρ is a product of five factors below 1 and the lift. The multiplier
    makes up for the former and divides out the latter.
    """
    return 20.0 / max(1.0, lift.max()) if lifting else 1.0


@kernel
def sgd_step(
    samples: Samples,
    triads: Triads,
    params: Parameters,
    deferred: DeferredUpdates,
    out: Activations,
    grad_lift: np.ndarray,
    learning_rate: float,
    multiplier: float,
) -> float:
    """Forward and backward for each sample, prefetching a later one's rows. Returns the loss."""
    n, loss = len(samples.source), 0.0
    for i in range(n):
        ahead = i + _AHEAD if i + _AHEAD < n else i
        prefetch_row_write(params.vectors, samples.source[ahead])
        for k in range(samples.candidates.shape[1]):
            prefetch_row_write(params.vectors, samples.candidates[ahead, k])
        for j in range(triads.indptr[ahead], triads.indptr[ahead + 1]):
            prefetch_row(deferred.anchors, triads.table[j, X_MIDDLE])
        loss += forward(i, samples, triads, params, deferred.anchors, out)
        backward(i, samples, triads, params, deferred, out, grad_lift, learning_rate, multiplier)
    return loss
