"""The losses of the forecaster's two heads, each on its training set.

*Next event* (cross-entropy): is this pair, now, a real event, a random pair or an old pair?
*Ranking* (sampled softmax): of these candidates, which will the node meet in the future?

Derived in docs/gradients/forecaster.md.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.forecast.mlp import cross_entropy

REAL, RANDOM, HISTORICAL = range(3)  # the next-event head's outputs


class NextEventSet(NamedTuple):
    """Groups of pairs at one moment: an event, its random negatives, and its historical ones."""

    inputs: np.ndarray  # (groups, pairs, features)
    kinds: np.ndarray  # REAL, RANDOM or HISTORICAL, for each pair of a group

    def loss(self, groups: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
        """Each pair chooses among the three kinds. See "Next event"."""
        logits = outputs[:, :3] + np.log(np.bincount(self.kinds), dtype=outputs.dtype)
        delta = np.zeros_like(outputs)
        value, delta[:, :3] = cross_entropy(logits, np.tile(self.kinds, len(groups)))
        return value, delta


class RankingSet(NamedTuple):
    """Groups of candidates for one node: a future partner, then sampled negatives."""

    inputs: np.ndarray  # (groups, candidates, features)
    log_q: np.ndarray  # (groups, candidates): the log of each one's chance of being drawn

    def loss(self, groups: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
        """Each group chooses among its candidates. See "Ranking"."""
        logits = outputs[:, 0].reshape(len(groups), -1) - self.log_q[groups]
        value, grad_logits = cross_entropy(logits, np.zeros(len(groups), dtype=np.intp))
        delta = np.zeros_like(outputs)
        delta[:, 0] = grad_logits.ravel()
        return value, delta


TrainingSet = NextEventSet | RankingSet


def link_score(outputs: np.ndarray, historical_share: float) -> np.ndarray:
    """The log odds of a real event against a mix of the two kinds of negative."""
    with np.errstate(divide="ignore"):
        random, old = np.log([1 - historical_share, historical_share]).tolist()
    against = np.logaddexp(outputs[:, RANDOM] + random, outputs[:, HISTORICAL] + old)
    return outputs[:, REAL] - against
