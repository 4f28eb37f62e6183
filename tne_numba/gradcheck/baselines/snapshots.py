"""TNE and DynamicTriad."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse

from tne_numba.baselines.tne import Factorisation
from tne_numba.baselines.triad_terms import THETA_MULTIPLIER, TriadModel
from tne_numba.engine import Batch, Trainer, padded
from tne_numba.gradcheck.baselines import toy
from tne_numba.gradcheck.baselines.toy import EVENTS, gap, logistic
from tne_numba.gradcheck.case import Case, Params
from tne_numba.graph.snapshots import cut

MARGIN, BETA = 0.8, 0.7


def tne_cases() -> list[Case]:
    graph = toy.events().adjacency().toarray().astype(np.float64)
    z, earlier = np.abs(toy.normal(1, 2, toy.N_NODES, toy.N_COMPONENTS))
    pull = BETA * (np.arange(toy.N_NODES) < 4)

    def loss(params: Params) -> float:
        z = params["z"]
        return np.sum((graph - z @ z.T) ** 2) + pull @ (1 - np.sum(z * earlier, axis=1))

    def step(params: Params, rate: float) -> Params:
        problem, z = Factorisation(sparse.csr_array(graph), earlier, pull, Trainer()), params["z"]
        return {"z": z - rate * problem.gradient(z, problem.gram(z), *problem.slabs)[0]}

    return [Case("factorisation, before the projection", {"z": z}, loss, step)]


def _first_weights() -> np.ndarray:
    """The damped weights of snapshot 0, whose nodes are the first rows. Its median count is 1."""
    counts = np.zeros((4, 4))
    for x, y, t in EVENTS:
        if t == 0:
            counts[[x, y], [y, x]] += 1
    return np.log2(1 + counts)


def hinge_loss(u: np.ndarray, batch: Batch) -> float:
    w = _first_weights()
    return sum(
        w[i, j] * max(0, gap(u, i, j) - gap(u, i, n) + MARGIN)
        for i, j, negatives in zip(batch.source, batch.target, batch.negatives, strict=True)
        for n in negatives
        if n >= 0 and not w[i, n]
    )


def closure_loss(u: np.ndarray, theta: np.ndarray, drawn: np.ndarray) -> float:
    """For each drawn triad (i, j, k): its own loss, or its pair's if that closes."""
    w, total = _first_weights(), 0.0
    for i, j, middle in drawn:
        closes = (min(i, j), max(i, j), 1) in EVENTS
        stays_open = 1.0
        for k in np.flatnonzero(w[i] * w[j]) if closes else [middle]:
            stays_open *= 1 - logistic(theta @ (w[i, k] * (u[k] - u[i]) + w[j, k] * (u[k] - u[j])))
        total -= np.log(1 - stays_open if closes else stays_open)
    return BETA * total


def smoothness_loss(u: np.ndarray) -> float:
    rows = sorted({(t, node) for x, y, t in EVENTS for node in (x, y)})
    total = 0.0
    for node in range(toy.N_NODES):
        path = [(t, row) for row, (t, owner) in enumerate(rows) if owner == node]
        total += sum(gap(u, i, j) / (b - a) for (a, i), (b, j) in pairwise(path))
    return BETA * total


def _model() -> TriadModel:
    return TriadModel(cut(toy.events()), toy.N_COMPONENTS, 3, MARGIN, Trainer(), np.float64)


def _step(move: Callable[[TriadModel, float], object]) -> Callable[[Params, float], Params]:
    def step(params: Params, rate: float) -> Params:
        model, size = _model(), toy.N_COMPONENTS
        model.vectors[:, :size] = params["u"]
        if "theta" in params:
            model.theta = padded(params["theta"][None])
        move(model, rate)
        return {"u": model.vectors[:, :size], "theta": model.theta[0, :size]}

    return step


def dynamictriad_cases() -> list[Case]:
    model = _model()
    first, u = model.snapshots[0], toy.normal(1, len(model.vectors), toy.N_COMPONENTS)
    batch = toy.batch(first.schedule.source, first.schedule.target, len(first.vectors), 3)
    assert first.triads is not None
    drawn = first.triads.nodes[first.triads.bounds[:-1]]
    return [
        Case(
            "ranking hinge",
            {"u": u},
            lambda p: hinge_loss(p["u"], batch),
            _step(lambda model, rate: model.snapshots[0].step(batch, rate, np.empty(0))),
        ),
        Case(
            "triadic closure",
            {"u": u, "theta": toy.normal(2, toy.N_COMPONENTS)},
            lambda p: closure_loss(p["u"], p["theta"], drawn),
            _step(lambda model, rate: model.close(model.snapshots[0], BETA, rate)),
            {"theta": THETA_MULTIPLIER / len(drawn) / BETA},
        ),
        Case(
            "smoothness",
            {"u": u},
            lambda p: smoothness_loss(p["u"]),
            _step(lambda model, rate: [model.smooth(each, BETA, rate) for each in model.snapshots]),
        ),
    ]
