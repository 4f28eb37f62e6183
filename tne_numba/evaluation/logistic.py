"""Logistic regression for cross-validation, where five nearly equal problems are solved in a row.

The objective is that of scikit-learn's `LogisticRegression(C=1)`, and it has one minimum. All
folds start from the fit to all samples and share its curvature, so each reaches its own minimum
in a few steps.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize

_ROUGH_STEPS = (4, 6)  # steps on all samples, with the curvature measured anew before each run
_TOLERANCE = 0.002  # of the gradient; a unit is about one standard error of a weight


def held_out_guesses(features: np.ndarray, classes: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each sample's likeliest class under the model fitted to the other folds."""
    inputs = np.vstack([features.T, np.ones(len(classes))], dtype=np.float32)
    targets = (classes == np.arange(classes.max() + 1)[:, None]).astype(np.float32)
    if len(targets) == 2:
        targets = targets[1:]  # one row of weights; the other class has the logit 0
    weights = np.zeros((len(targets), len(inputs)))
    for steps in _ROUGH_STEPS:
        weights = _descend(inputs, targets, weights, _scales(inputs, weights), steps)
    scales = _scales(inputs, weights)
    guess = np.empty_like(classes)
    for k in np.unique(fold):
        test = fold == k
        seen, answers = (np.compress(~test, table, axis=1) for table in (inputs, targets))
        logits = _descend(seen, answers, weights, scales, 500) @ inputs[:, test]
        guess[test] = logits[0] > 0 if len(logits) == 1 else logits.argmax(axis=0)
    return guess


def _softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities, and the logarithm of what normalises each column."""
    two_classes = len(logits) == 1
    top = np.maximum(logits[0], 0) if two_classes else logits.max(axis=0)
    odds = np.exp(np.maximum(logits - top, -30))  # smaller ones would be slow subnormal numbers
    total = odds[0] + np.exp(-np.minimum(top, 30)) if two_classes else odds.sum(axis=0)
    return odds / total, top + np.log(total)


def _scales(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each class a matrix S with SᵀHS = I, where H is the Hessian of that class's weights."""
    chance = _softmax(weights.astype(np.float32) @ inputs)[0]
    scales = []
    for variance in chance * (1 - chance):
        unsure = variance > 0.01 * variance.mean()
        rows = np.compress(unsure, inputs, axis=1) * np.sqrt(variance[unsure])
        values, vectors = np.linalg.eigh((rows @ rows.T).astype(np.float64))
        scales.append(vectors / np.sqrt(np.abs(values) + 1))
    return np.array(scales)


def _descend(
    inputs: np.ndarray, targets: np.ndarray, start: np.ndarray, scales: np.ndarray, steps: int
) -> np.ndarray:
    """L-BFGS from `start`, in the coordinates that `scales` makes round."""

    def weights_at(point: np.ndarray) -> np.ndarray:
        return start + (scales @ point.reshape(*start.shape, 1))[..., 0]

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_at(point)
        logits = weights.astype(np.float32) @ inputs
        chance, log_total = _softmax(logits)
        loss = (log_total - (logits * targets).sum(axis=0)).sum(dtype=np.float64)
        weights[:, -1] = 0  # the intercept is not penalised
        gradient = (inputs @ (chance - targets).T).T + weights
        return loss + np.square(weights).sum() / 2, (gradient[:, None] @ scales).ravel()

    options = {"maxiter": steps, "gtol": _TOLERANCE, "ftol": 0}
    found = minimize(
        loss_and_gradient, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
    )
    return weights_at(found.x)
