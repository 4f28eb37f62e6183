"""The forecaster's three losses in plain NumPy, and their cases."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import log_expit, logsumexp

from tne_numba.engine import Batch, padded
from tne_numba.forecast.loss import NextEventSet, RankingSet, TrainingSet
from tne_numba.forecast.mlp import MLP
from tne_numba.forecast.vectors import Springs
from tne_numba.gradcheck.case import Case, Params

_SIZES = (5, 16, 16, 16)
_KINDS = np.array([0, 1, 1, 1, 2])  # an event, three random negatives, a historical one


def outputs(params: Params, inputs: np.ndarray) -> np.ndarray:
    """Two hidden layers of ReLUs, then a linear one."""
    first = np.maximum(inputs @ params["W0"] + params["b0"], 0)
    second = np.maximum(first @ params["W1"] + params["b1"], 0)
    return second @ params["W2"] + params["b2"]


def next_event_loss(params: Params, inputs: np.ndarray, kinds: np.ndarray) -> float:
    """The mean of −log p(kind), where p(k) ∝ n_k · exp(output k), with n_k pairs of kind k."""
    a = outputs(params, inputs)[..., :3] + np.log([np.sum(kinds == k) for k in range(3)])
    return float(np.mean(logsumexp(a, axis=2) - a[:, np.arange(len(kinds)), kinds]))


def ranking_loss(params: Params, inputs: np.ndarray, log_q: np.ndarray) -> float:
    """The mean of −log p(first candidate), where p(y) ∝ exp(output of y) / q(y)."""
    a = outputs(params, inputs)[..., 0] - log_q
    return float(np.mean(logsumexp(a, axis=1) - a[:, 0]))


def vector_loss(params: Params, batch: Batch) -> float:
    """−log σ(2 − d) for each link, and −log σ(d − 2) for each negative."""
    u, loss = params["vectors"], 0.0
    for x, y, negatives in zip(batch.source, batch.target, batch.negatives, strict=True):
        loss -= log_expit(2 - np.sum((u[x] - u[y]) ** 2))
        loss -= sum(log_expit(np.sum((u[x] - u[n]) ** 2) - 2) for n in negatives if n >= 0)
    return float(loss)


def cases() -> list[Case]:
    """A case for each head, and one for the vectors."""
    rng = np.random.default_rng(0)
    inputs, log_q = rng.normal(size=(3, len(_KINDS), _SIZES[0])), rng.normal(size=(3, len(_KINDS)))
    return [
        _head_case(
            "next event",
            NextEventSet(inputs, _KINDS),
            partial(next_event_loss, inputs=inputs, kinds=_KINDS),
            rng,
        ),
        _head_case(
            "ranking",
            RankingSet(inputs, log_q),
            partial(ranking_loss, inputs=inputs, log_q=log_q),
            rng,
        ),
        _vector_case(rng),
    ]


def _head_case(
    term: str, training_set: TrainingSet, loss: Callable[[Params], float], rng: np.random.Generator
) -> Case:
    """Adam only rescales a gradient, so the step here is the plain one along what Adam is fed."""
    params: Params = {}
    for layer in range(3):
        params[f"W{layer}"] = rng.normal(0, 0.4, _SIZES[layer : layer + 2])
        params[f"b{layer}"] = rng.normal(0, 0.4, _SIZES[layer + 1])
    # A shift of all of a group's outputs changes no choice: its gradient is zero, with no scale.
    fixed = {"b2": params.pop("b2")} if isinstance(training_set, RankingSet) else {}

    def step(start: Params, rate: float) -> Params:
        flat = np.concatenate([value.ravel() for value in {**start, **fixed}.values()])
        mlp, groups = MLP(_SIZES, flat), np.arange(len(training_set.inputs))
        rows = training_set.inputs.reshape(-1, _SIZES[0])
        flat -= rate * mlp.gradient(rows, partial(training_set.loss, groups))[1]
        moved = [array for layer in mlp.layers(flat) for array in layer]
        return dict(zip(start, moved, strict=False))

    return Case(term, params, lambda moved: loss({**moved, **fixed}), step)


def _vector_case(rng: np.random.Generator) -> Case:
    source, target = np.array([[0, 1, 2, 0], [1, 2, 0, 3]], dtype=np.int32)
    negatives = np.array([[2, 3], [0, -1], [3, 3], [1, 2]], dtype=np.int32)
    batch = Batch(np.arange(4, dtype=np.int32), source, target, np.zeros(4, bool), negatives, 0)

    def step(start: Params, rate: float) -> Params:
        vectors = padded(start["vectors"])
        Springs(vectors).step(batch, rate, np.empty(0))
        return {"vectors": vectors[:, :3]}

    params = {"vectors": rng.normal(0, 0.6, (4, 3))}
    return Case("vectors", params, partial(vector_loss, batch=batch), step)
