"""The two questions that the forecaster learns to answer, each with its loss.

*Next event*: is this pair, at this moment, a real event, a random pair or an old pair?
*Outlook*: of these candidates, which will the node meet in the time to come?

Derived in docs/gradients/forecaster.md.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.forecast.network import cross_entropy

REAL, RANDOM, HISTORICAL = range(3)  # the next-event network's outputs


class NextEvent(NamedTuple):
    """Groups of pairs at one moment: an event, its random negatives, and its historical ones."""

    inputs: np.ndarray  # (groups, pairs, features)
    kinds: np.ndarray  # REAL, RANDOM or HISTORICAL, for each pair of a group

    def loss(self, groups: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
        """Each pair chooses among the three kinds. See "Next event"."""
        logits = outputs[:, :3] + np.log(np.bincount(self.kinds), dtype=outputs.dtype)
        delta = np.zeros_like(outputs)
        value, delta[:, :3] = cross_entropy(logits, np.tile(self.kinds, len(groups)))
        return value, delta


class Outlook(NamedTuple):
    """Groups of candidates for one node: a partner to come, then some that were drawn."""

    inputs: np.ndarray  # (groups, candidates, features)
    log_q: np.ndarray  # (groups, candidates): the log of each one's chance of being drawn

    def loss(self, groups: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
        """Each group chooses among its candidates. See "Outlook"."""
        logits = outputs[:, 0].reshape(len(groups), -1) - self.log_q[groups]
        value, slopes = cross_entropy(logits, np.zeros(len(groups), dtype=np.intp))
        delta = np.zeros_like(outputs)
        delta[:, 0] = slopes.ravel()
        return value, delta


Lesson = NextEvent | Outlook


def link_score(outputs: np.ndarray, historical_share: float) -> np.ndarray:
    """The log odds of a real event against a mix of the two kinds of negative."""
    with np.errstate(divide="ignore"):
        random, old = np.log([1 - historical_share, historical_share]).tolist()
    against = np.logaddexp(outputs[:, RANDOM] + random, outputs[:, HISTORICAL] + old)
    return outputs[:, REAL] - against
