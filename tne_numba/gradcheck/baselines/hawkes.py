"""HTNE and M2DNE. Each step includes the neighbours' moves that wait for the end of a draw."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from tne_numba.baselines.hawkes import Hawkes
from tne_numba.baselines.htne import HTNEObjective
from tne_numba.baselines.m2dne import Dynamics
from tne_numba.baselines.micro import SHARED_MULTIPLIER, MicroDynamics
from tne_numba.engine import Batch, Schedule, padded
from tne_numba.engine.workers import Workers
from tne_numba.gradcheck.baselines import toy
from tne_numba.gradcheck.baselines.toy import EVENTS, gap, logistic
from tne_numba.gradcheck.case import Case, Params

H, K, BETA = 3, 2, 0.7
LAW = np.array([-0.3, 0.8, 0.6])  # log φ, ω, ε


def recent(x: int, now: int) -> tuple[np.ndarray, np.ndarray]:
    """The partners of x's last H events before `now`, and their ages as shares of the period."""
    past = [(a + b - x, now - t) for a, b, t in EVENTS if x in (a, b) and t < now][-H:]
    partners, ages = np.array(past, dtype=int).reshape(-1, 2).T
    return partners, ages / EVENTS[-1][2]


def excitation(u: np.ndarray, near: np.ndarray, influence: np.ndarray, y: int) -> float:
    """−Σ_h I_h d(h,y)."""
    return -sum(weight * gap(u, h, y) for h, weight in zip(near, influence, strict=True))


def htne_loss(params: Params, batch: Batch) -> float:
    u, total = params["u"], 0.0
    for e, x, y, negatives in zip(*batch[:3], batch.negatives, strict=True):
        near, age = recent(x, EVENTS[e][2])
        attention = np.exp([-gap(u, x, h) for h in near])
        influence = attention / attention.sum() * np.exp(-np.exp(params["log_decay"][x]) * age)
        for sign, end in [(1, y), *((-1, n) for n in negatives if n >= 0)]:
            total -= np.log(logistic(sign * (excitation(u, near, influence, end) - gap(u, x, end))))
    return total


def _m2dne_side(params: Params, x: int, now: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The neighbours, α·κ for each, and b."""
    u, (own, theirs, worth) = params["u"], params["attention"]
    near, age = recent(x, now)
    if not len(near):
        return near, age, 0.0
    decay = np.exp(params["log_decay"][x])
    kappa = np.exp(-decay * age)
    alpha = np.exp(logistic(kappa * (own @ u[x] + u[near] @ theirs)))
    alpha /= alpha.sum()
    return near, alpha * kappa, np.exp(-decay * age.mean()) * (alpha @ u[near] @ worth)


def micro_loss(params: Params, batch: Batch) -> float:
    u, total = params["u"], 0.0
    for (x, y, now), negatives in zip(EVENTS, batch.negatives, strict=True):
        sides = [_m2dne_side(params, end, now) for end in (x, y)]
        beta = np.exp([b for _, _, b in sides])
        beta /= beta.sum()
        true = -gap(u, x, y)
        for s, (end, other) in enumerate([(x, y), (y, x)]):
            excite = partial(excitation, u, sides[s][0], beta[s] * sides[s][1])
            true += excite(other)
            for n in negatives[s * K : (s + 1) * K]:
                total -= np.log(logistic(gap(u, end, n) - excite(n))) if n >= 0 else 0
        total -= np.log(logistic(true))
    return total


def macro_loss(u: np.ndarray) -> float:
    total = 0.0
    for a in range(EVENTS[-1][2]):
        pairs, later = ({(x, y) for x, y, t in EVENTS if t <= b} for b in (a, a + 1))
        n = len({node for pair in pairs for node in pair})
        near = [logistic(-gap(u, x, y)) for x, y, t in EVENTS if t == a]
        fitted = n * np.mean(near) / (a + 1) ** LAW[2] * np.exp(LAW[0]) * (n - 1) ** LAW[1]
        total += len(near) * np.log(fitted / len(later - pairs)) ** 2
    return BETA * total


def _with_growth(u: np.ndarray) -> Hawkes:
    events = toy.events()
    objective = Dynamics(events, u, H, K, BETA)
    objective.growth.law = LAW
    objective.measure(Schedule(events.source, events.target, toy.N_NODES, K))
    objective.backward()
    return objective


def _case(
    term: str,
    build: Callable[[np.ndarray], Hawkes],
    loss: Callable[[Params, Batch], float],
    both_ways: bool,
) -> Case:
    events, size = toy.events(), toy.N_COMPONENTS
    batch = toy.batch(events.source, events.target, toy.N_NODES, K * (2 - both_ways), both_ways)
    params = {"u": toy.normal(1, toy.N_NODES, size), "log_decay": toy.normal(2, toy.N_NODES)}
    if not both_ways:
        params["attention"] = 3 * toy.normal(3, 3, size)

    def step(params: Params, rate: float) -> Params:
        objective = build(padded(params["u"]))
        objective.nodes.log_decay[:] = params["log_decay"]
        shared = padded(params.get("attention", np.empty((0, size))))
        objective.step(batch, rate, shared)
        objective.end_epoch(Workers())
        u, _, log_decay = objective.nodes
        return {"u": u[:, :size], "log_decay": log_decay, "attention": shared[:, :size]}

    return Case(term, params, lambda p: loss(p, batch), step, {"attention": SHARED_MULTIPLIER})


def htne_cases() -> list[Case]:
    return [
        _case("Hawkes process", lambda u: HTNEObjective(toy.events(), u, H, K), htne_loss, True)
    ]


def m2dne_cases() -> list[Case]:
    return [
        _case("micro-dynamics", lambda u: MicroDynamics(toy.events(), u, H, K), micro_loss, False),
        _case(
            "with growth", _with_growth, lambda p, b: micro_loss(p, b) + macro_loss(p["u"]), False
        ),
    ]
