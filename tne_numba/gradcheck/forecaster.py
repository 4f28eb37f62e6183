"""The forecaster's three losses in plain NumPy, and their cases."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import log_expit, logsumexp

from tne_numba.forecast import loss
from tne_numba.forecast.mlp import MLP
from tne_numba.forecast.sampling import Groups
from tne_numba.forecast.training import Loss, gradient
from tne_numba.gradcheck.case import Case, Params

_SIZES = (5, 16, 16, 16)


def outputs(params: Params, inputs: np.ndarray) -> np.ndarray:
    """Two hidden layers with ReLU, then a linear one."""
    first = np.maximum(inputs @ params["W0"] + params["b0"], 0)
    second = np.maximum(first @ params["W1"] + params["b1"], 0)
    return second @ params["W2"] + params["b2"]


def ranking(z: np.ndarray, log_pi: np.ndarray) -> float:
    """The mean of −log p(first candidate), where p(y) ∝ exp(z_y) / π(y)."""
    a = z[..., 0] - log_pi
    return float(np.mean(logsumexp(a, axis=1) - a[:, 0]))


def next_event(z: np.ndarray, log_pi: np.ndarray) -> float:
    """The ranking loss, plus 0.3 times the logistic losses against each kind of negative."""
    a, historical = z[:, :-1, 0] - log_pi[:, :-1], np.isfinite(log_pi[:, -1])
    logistic = log_expit(a[:, 0]).sum() + log_expit(-a[:, 1:]).sum()
    logistic += log_expit(z[:, 0, 1]).sum() + log_expit(-z[historical, -1, 1]).sum()
    return ranking(z[:, :-1], log_pi[:, :-1]) - 0.3 * float(logistic) / len(z)


def hazard(z: np.ndarray, labels: np.ndarray) -> float:
    """−log σ(z) for each bin with the pair's event, and −log σ(−z) for each that it outlasts."""
    return -float(log_expit(z[labels == 1]).sum() + log_expit(-z[labels == 0]).sum()) / len(z)


def cases() -> list[Case]:
    """A case for each MLP, on three groups of five places, two of which are empty."""
    rng = np.random.default_rng(0)
    present = np.ones((3, 5), bool)
    present[0, 2] = present[1, 4] = False
    log_pi = np.where(present, -rng.random(present.shape), loss.ABSENT)
    labels = np.where(present[..., None], rng.integers(-1, 2, (3, 5, _SIZES[-1])), loss.IGNORED)
    return [
        _case("next event", next_event, loss.next_event_loss, present, log_pi, rng),
        _case("ranking", ranking, loss.ranking_loss, present, log_pi, rng),
        _case("hazard", hazard, loss.logistic_loss, present, labels, rng),
    ]


def _case(
    term: str,
    plain: Callable[[np.ndarray, np.ndarray], float],
    trained: Loss,
    present: np.ndarray,
    labels: np.ndarray,
    rng: np.random.Generator,
) -> Case:
    """Adam only rescales a gradient, so the step here is the plain one along what Adam is fed."""
    inputs = rng.normal(size=(*present.shape, _SIZES[0]))
    params: Params = {}
    for layer in range(3):
        params[f"W{layer}"] = rng.normal(0, 0.4, _SIZES[layer : layer + 2])
        params[f"b{layer}"] = rng.normal(0, 0.4, _SIZES[layer + 1])
    # A shift of all of a group's outputs changes no softmax: its gradient is zero, with no scale.
    fixed = {"b2": params.pop("b2")} if plain is ranking else {}

    def step(start: Params, learning_rate: float) -> Params:
        mlp = MLP(_SIZES, np.concatenate([value.ravel() for value in (start | fixed).values()]))
        batch = Groups(inputs[present], present, labels)
        mlp.params -= learning_rate * gradient(mlp, trained, batch)[1]
        return dict(zip(start, (array for layer in mlp.layers() for array in layer), strict=False))

    return Case(term, params, lambda moved: plain(outputs(moved | fixed, inputs), labels), step)
