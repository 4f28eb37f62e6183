"""What the known labels say of each (node, class): the features that `NodeClassifier` weighs."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import log_softmax, softmax

from tne_numba.graph.events import Events

_SPANS = {"all events": 0.0, "recent events": 3.0}  # how fast an event fades, per whole history
_STEPS = 6
_FLOOR = 0.02  # keeps one class's absence from a neighbourhood from ruling the class out

# Each feature's weight before any cross-validation, in the order of `Evidence.features`.
_GRAPH = {
    "neighbours": 0.15,
    "neighbours, log": 0.0,
    "two steps": 0.15,
    "two steps, log": 0.0,
    "class mixing": 0.0,
    "propagation": 0.3,
    "propagation, log": 0.15,
}
PRIOR_WEIGHTS = {
    "activity": 0.0,
    "class size": -1.0,
    "vectors": 0.6,
    "vectors, bounded": 0.3,
    **{f"{span}: {name}": weight for span in _SPANS for name, weight in _GRAPH.items()},
}


class Evidence:
    """A network and its vectors, prepared for any set of known labels."""

    def __init__(self, events: Events, vectors: np.ndarray, n_classes: int) -> None:
        self.n_classes = n_classes
        self.vectors = vectors - vectors.mean(axis=0)
        self.walks = [_random_walk(events, fading) for fading in _SPANS.values()]
        self.component = connected_components(self.walks[0], directed=False)[1]
        self.activity = _activity(events, np.diff(self.walks[0].indptr))

    def log_prior(self, classes: np.ndarray) -> np.ndarray:
        """The log of each class's share of the known labels, with add-one smoothing."""
        counts = np.bincount(classes, minlength=self.n_classes) + 1
        return np.log(counts / counts.sum(), dtype=np.float32)

    def reached(self, known: np.ndarray) -> np.ndarray:
        """Which nodes are in a connected component that has a known label."""
        return np.isin(self.component, self.component[known])

    def features(
        self, known: np.ndarray, classes: np.ndarray, rows: np.ndarray
    ) -> Iterator[np.ndarray]:
        """For `rows`, an array of (nodes, classes) for each of `PRIOR_WEIGHTS`.

        In a component with no known label, neither links nor vectors say anything of the classes.
        """
        one_hot = np.zeros((len(self.vectors), self.n_classes), dtype=np.float32)
        one_hot[known, classes] = 1
        yield _discriminant(self.activity[known], one_hot[known], self.activity[rows])
        reached = self.reached(known)[rows, None]
        for feature in self._by_position(known, one_hot, self.log_prior(classes), rows):
            yield feature * reached

    def _by_position(
        self, known: np.ndarray, one_hot: np.ndarray, log_prior: np.ndarray, rows: np.ndarray
    ) -> Iterator[np.ndarray]:
        labels = one_hot[known]
        by_vector = _discriminant(self.vectors[known], labels, self.vectors)
        yield log_prior
        yield by_vector[rows]
        yield np.log(np.exp(by_vector[rows]) + _FLOOR / 2)
        guess = softmax(by_vector / 2 + log_prior, axis=1)  # tempered: LDA is overconfident
        for walk in self.walks:
            one_step = walk @ one_hot
            for mass in (one_step[rows], (walk @ one_step)[rows]):
                yield (share := _shares(mass))
                yield np.log(share + _FLOOR)
            # Which classes neighbour which, so that "opposites attract" can be learned too.
            mixing = _shares(labels.T @ _shares(one_step[known]) + np.exp(log_prior))
            yield _shares(one_step[rows]) @ np.log(mixing).T
            spread = guess.copy()
            for _ in range(_STEPS):
                spread[known] = labels
                spread = walk @ spread
            yield spread[rows]
            yield np.log(spread[rows] + _FLOOR)


def _random_walk(events: Events, fading: float) -> sparse.csr_array:
    """Each node's step to its neighbours. A busy neighbour says less about any one partner.

    An event fades with its age at each end: the share of all events between it and that end's last.
    """
    n = events.n_nodes
    position = np.searchsorted(events.time, events.time) / len(events)
    last = np.zeros(n)
    for ends in (events.source, events.target):
        np.maximum.at(last, ends, position)
    age = last[events.source] + last[events.target] - 2 * position
    weight = events.weights() * np.exp(-fading * age)
    one_way = sparse.csr_array((weight, (events.source, events.target)), shape=(n, n))
    links = one_way + one_way.T
    strength = sum(
        np.bincount(ends, events.weights(), n) for ends in (events.source, events.target)
    )
    links.data /= np.sqrt(strength)[links.indices]
    links.data /= np.repeat(links.sum(axis=1), np.diff(links.indptr))
    return links.astype(np.float32)


def _activity(events: Events, n_partners: np.ndarray) -> np.ndarray:
    """Standardised logs of each node's numbers of partners, of events, and of events sent."""
    sent, received = (
        np.bincount(ends, minlength=events.n_nodes) for ends in (events.source, events.target)
    )
    counts = [n_partners, sent + received, *([sent] if events.directed else [])]
    logs = np.log1p(np.column_stack(counts))
    return ((logs - logs.mean(axis=0)) / (logs.std(axis=0) + 1e-6)).astype(np.float32)


def _discriminant(known: np.ndarray, one_hot: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Linear discriminant analysis: log P(class | row) for each row of `asked`, at equal priors.

    The covariance shrinks towards a sphere, the more so the fewer the labels. Unlike the usual
    estimator, it takes classes with one member or none.
    """
    n, width = known.shape
    means = one_hot.T @ known / np.maximum(one_hot.sum(axis=0), 1)[:, None]
    residuals = known - one_hot @ means
    variance = np.square(known, dtype=np.float64).mean() + 1e-30
    covariance = residuals.T @ residuals / n + (0.005 + width / n / 2) * variance * np.eye(width)
    slopes = np.linalg.solve(covariance, means.T).astype(np.float32)
    return log_softmax(asked @ slopes - (means.T * slopes).sum(axis=0) / 2, axis=1)


def _shares(mass: np.ndarray) -> np.ndarray:
    """Rows scaled to sum to 1; a row of zeros stays."""
    return mass / (mass.sum(axis=1, keepdims=True) + np.float32(1e-30))
