"""Learning the weights of the intensity's terms, on events that its vectors have not seen.

The model's own vectors were trained on every event, so on those the distance would look perfect.
Hence a second model is fitted to the earlier events, and the weights are those with which it best
picks each node's later partners from among its candidates.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tne_numba.base.ranking import pair_matrix
from tne_numba.engine.conditional_logit import fit_conditional_logit
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events
from tne_numba.mtne.intensity import N_SHARED, PRIOR_WEIGHTS, Intensity
from tne_numba.store.candidates import CandidateGenerator

_MAX_EVENTS = 1_000_000  # of a larger network, only the latest are used
_MAX_NODES = 2000
_MAX_CHOICES = 2000  # of new partners, and of repeats
_N_CANDIDATES, _N_ALTERNATIVES = 160, 64  # of a node, and of a choice
# The L2 penalty towards the prior weights. Networks differ most in what their distances are worth.
_PENALTY = np.array([1.0 if name == "log distance" else 15.0 for name in PRIOR_WEIGHTS])


class Outcomes(NamedTuple):
    """Some nodes' candidates at the cut, by (node, candidate)."""

    features: np.ndarray  # with a third axis, for φ and ψ
    valid: np.ndarray  # false in the padding of a short list
    linked: np.ndarray  # whether the pair has an event after the cut


def learn_weights(events: Events, fit_intensity: Callable[[Events], Intensity]) -> np.ndarray:
    """The weights for a network. `fit_intensity` trains the second model on the events given."""
    weights = np.array(list(PRIOR_WEIGHTS.values()))
    start = int(np.searchsorted(events.time, events.time[-min(len(events), _MAX_EVENTS)]))
    cut = start + _cut(events.time[start:])
    if cut == start:
        return weights
    found = outcomes(fit_intensity(events[start:cut]), events, cut)
    met = found.features[..., N_SHARED] > 0
    # φ is fitted to new partners alone, which the far more numerous repeats would drown.
    with threadpool_limits(1):  # threaded BLAS would round differently at each thread count
        for part, valid in ((slice(N_SHARED), ~met), (slice(N_SHARED, None), True)):
            features, offset = choices(found, found.valid & valid)
            offset += features[..., : part.start or 0] @ weights[: part.start or 0]
            chosen, own = np.zeros(len(features), int), np.ascontiguousarray(features[..., part])
            weights[part] = fit_conditional_logit(
                own, chosen, weights[part], _PENALTY[part], offset
            )
    return weights


def _cut(time: np.ndarray) -> int:
    """How many events are the earlier ones: 80% of the period, but 70% to 95% of the events."""
    elapsed = time.astype(np.float64) - float(time[0])
    by_period = np.searchsorted(elapsed, elapsed[-1] * (0.8 + 1e-9), side="right")
    last = time[int(np.clip(by_period - 1, 0.7 * (len(time) - 1), 0.95 * (len(time) - 1)))]
    return int(np.searchsorted(time, last, side="right" if last < time[-1] else "left"))


def outcomes(earlier: Intensity, events: Events, cut: int) -> Outcomes:
    """What `earlier` knows of the nodes that are active from event `cut` on, and whom they met."""
    store, row = earlier.store_, earlier.store_.find(events.nodes)
    linked = pair_matrix(row[events.source[cut:]], row[events.target[cut:]], (store.n_nodes,) * 2)
    is_target = store.targets()
    if is_target is None:
        linked, is_target = linked + linked.T, np.ones(store.n_nodes, bool)
    active = np.flatnonzero(np.diff(linked.indptr))
    rows = np.random.default_rng(0).permutation(active)[:_MAX_NODES]
    generate = CandidateGenerator(store, np.flatnonzero(is_target), _N_CANDIDATES // 4, 1, False)
    valid = np.zeros((len(rows), _N_CANDIDATES), bool)
    features = np.zeros((*valid.shape, len(PRIOR_WEIGHTS)), np.float32)
    found = Outcomes(features, valid, valid.copy())

    def describe(start: int, stop: int) -> None:
        owner, target = generate(rows[start:stop])
        if len(owner):
            where = start + owner, np.arange(len(owner)) - np.searchsorted(owner, owner)
            found.features[where] = earlier.features(rows[start + owner], target, None).T
            found.valid[where], found.linked[where] = True, linked[rows[start + owner], target]

    with Workers(earlier.n_jobs) as workers:
        workers.ranges(describe, len(rows), grain=64)
    return found


def choices(found: Outcomes, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a sample of later partners: their features, then those of other candidates.

    The second array is 0, or −inf where a node has too few candidates.
    """
    random = np.random.default_rng(0)
    node, partner = random.permutation(np.argwhere(found.linked & valid))[:_MAX_CHOICES].T
    others = valid[node]
    others[np.arange(len(node)), partner] = False
    shuffled = np.argsort(random.random(others.shape) + ~others, axis=1)[:, : _N_ALTERNATIVES - 1]
    offset = np.where(np.take_along_axis(others, shuffled, axis=1), 0, -np.inf)
    features = found.features[node[:, None], np.column_stack([partner, shuffled])]
    return features, np.pad(offset, ((0, 0), (1, 0))).astype(np.float32)
