"""The forecaster's losses and their gradients. Derived in docs/gradients/forecaster.md.

A group is one source with some candidate targets; in the first two losses, candidate 0 is the
positive. z holds the MLP's outputs by group, candidate and output, and π is the probability that
a candidate is sampled.

    ranking      L = softmax_loss(a)                                    a = z[…, 0] − log π
    next event   L = softmax_loss(a) + β · logistic_loss(a) + β · logistic_loss(z[…, 1])
    hazard       L = logistic_loss(z), with an output for each time bin

Each function is a forward pass with its backward pass below it, and returns the mean loss of the
groups and its gradient. `grad_a` is ∂L/∂a.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

ABSENT = np.inf  # the log π of an empty place in a group, whose logit is then −∞
IGNORED = -1  # a label that is in no loss
RANDOM, HISTORICAL = range(2)  # the next-event outputs: log odds against each kind of negative
BETA = 0.3
_MIN_LOGIT = -30  # e^−30 is nothing beside 1, and smaller numbers would breed slow subnormals


def softmax_loss(a: np.ndarray) -> tuple[float, np.ndarray]:
    """Softmax cross-entropy: −log p₀, where p = softmax(a) in each row."""
    shifted = a - a.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(shifted, _MIN_LOGIT))
    total = odds.sum(axis=1, keepdims=True)
    loss = np.log(total) - shifted[:, :1]

    grad_a = odds / total  # p − [k = 0]
    grad_a[:, 0] -= 1
    return float(loss.mean()), grad_a / len(a)


def logistic_loss(a: np.ndarray, label: np.ndarray) -> tuple[float, np.ndarray]:
    """Binary cross-entropy: −log σ(a) where the label is 1, and −log σ(−a) where it is 0."""
    counted = label != IGNORED
    a = np.maximum(a, _MIN_LOGIT)
    loss = np.logaddexp(0, a) - label * a

    grad_a = (expit(a) - label) * counted
    return float(loss[counted].sum()) / len(a), grad_a / len(a)


def ranking_loss(z: np.ndarray, log_pi: np.ndarray) -> tuple[float, np.ndarray]:
    """Sampled softmax: the positive against sampled negatives, with the log π correction."""
    loss, grad_a = softmax_loss(z[..., 0] - log_pi)

    grad_z = np.zeros_like(z)
    grad_z[..., 0] = grad_a
    return loss, grad_z


def next_event_loss(z: np.ndarray, log_pi: np.ndarray) -> tuple[float, np.ndarray]:
    """Sampled softmax, and two logistic terms that make scores comparable between sources.

    A group's last place holds a historical negative, which only the last term reads.
    """
    label = np.where(log_pi == ABSENT, IGNORED, 0).astype(np.int8)
    label[:, 0] = 1
    a, ends = z[:, :-1, RANDOM] - log_pi[:, :-1], [0, -1]
    softmax, grad_softmax = softmax_loss(a)
    random, grad_random = logistic_loss(a, label[:, :-1])
    historical, grad_historical = logistic_loss(z[:, ends, HISTORICAL], label[:, ends])
    loss = softmax + BETA * (random + historical)

    grad_z = np.zeros_like(z)
    grad_z[:, :-1, RANDOM] = grad_softmax + BETA * grad_random
    grad_z[:, ends, HISTORICAL] = BETA * grad_historical
    return loss, grad_z


def link_score(z: np.ndarray, historical_share: float) -> np.ndarray:
    """The log odds of an event against a mix of random and historical negatives, by row of z."""
    if historical_share in (0, 1):
        return z[:, HISTORICAL if historical_share else RANDOM]
    log_random, log_historical = np.log([1 - historical_share, historical_share]).tolist()
    return -np.logaddexp(log_random - z[:, RANDOM], log_historical - z[:, HISTORICAL])
