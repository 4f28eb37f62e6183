"""Skip-gram with negative sampling: DeepWalk, node2vec and both orders of LINE."""

from __future__ import annotations

import numpy as np

from tne_numba.baselines.skipgram import SkipGram
from tne_numba.engine import Batch, padded
from tne_numba.gradcheck.baselines import toy
from tne_numba.gradcheck.case import Case, Params


def loss(u: np.ndarray, c: np.ndarray, batch: Batch) -> float:
    """−Σ log σ(u_x · c_y) − Σ log σ(−u_x · c_n)."""
    total = 0.0
    for x, y, negatives in zip(batch.source, batch.target, batch.negatives, strict=True):
        total -= np.log(toy.logistic(c[y] @ u[x]))
        total -= np.log(toy.logistic(-c[negatives[negatives >= 0]] @ u[x])).sum()
    return total


def _case(term: str, names: tuple[str, ...]) -> Case:
    """The last of `names` is the contexts'."""
    events = toy.events()
    batch = toy.batch(events.source, events.target, toy.N_NODES, 3)

    def step(params: Params, rate: float) -> Params:
        rows = {name: padded(params[name]) for name in names}
        SkipGram(rows["u"], rows[names[-1]]).step(batch, rate, np.empty(0))
        return {name: rows[name][:, : toy.N_COMPONENTS] for name in names}

    params = {name: toy.normal(k, toy.N_NODES, toy.N_COMPONENTS) for k, name in enumerate(names)}
    return Case(term, params, lambda p: loss(p["u"], p[names[-1]], batch), step)


def walk_cases() -> list[Case]:
    return [_case("skip-gram", ("u", "context"))]


def line_cases() -> list[Case]:
    return [_case("first order", ("u",)), _case("second order", ("u", "context"))]
