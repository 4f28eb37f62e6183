"""MTNE's loss in plain NumPy, from the list of events, and its kernels set beside it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from tne_numba.engine.rows import padded
from tne_numba.engine.schedule import Batch
from tne_numba.engine.workers import Workers
from tne_numba.gradcheck.case import Case, Params
from tne_numba.graph.events import Events
from tne_numba.graph.history import build_history, ticks
from tne_numba.mtne.loss import lift_forward
from tne_numba.mtne.objective import MTNEObjective, decay_multiplier
from tne_numba.mtne.sampling import Positives
from tne_numba.mtne.search import Search
from tne_numba.mtne.triads import TriadFinder

Event = tuple[int, int, float]  # sender, receiver, time
Sample = tuple[int, bool, Sequence[int]]  # event, whether it starts from the receiver, negatives

# Six nodes that all meet, so that each is a source, a target, a negative and a middle at once.
EVENTS: list[Event] = [
    (0, 1, 0), (2, 1, 0.125), (1, 3, 0.25), (4, 0, 0.375), (1, 0, 0.5), (2, 4, 0.625),
    (3, 4, 0.75), (5, 2, 0.875), (2, 1, 1), (4, 3, 1.125), (5, 0, 1.25), (0, 2, 1.5),
    (3, 0, 1.75), (5, 1, 2), (2, 3, 2.25), (4, 1, 2.5),
]  # fmt: skip
WEIGHTS = np.linspace(0.5, 2, len(EVENTS), dtype=np.float32)
SAMPLES: list[Sample] = [
    (11, False, [3, 4]),
    (11, True, [3, 3]),
    (12, False, [2, 1]),
    (13, True, [4, -1]),
    (14, False, [0, 5]),
    (15, False, [5, 0]),
    (15, True, [2, 3]),
]


def meetings(events: Sequence[Event], a: int, b: int, t: float) -> list[Event]:
    """The events between a and b strictly before t."""
    return [event for event in events if {event[0], event[1]} == {a, b} and event[2] < t]


def middles(events: Sequence[Event], x: int, y: int, t: float, max_triads: int) -> list[int]:
    """The nodes that met both x and y before t: those whose older leg is most recent."""
    recency = {}
    for m in {end for event in events for end in event[:2]} - {x, y}:
        legs = meetings(events, x, m, t), meetings(events, y, m, t)
        if all(legs):
            recency[m] = min(leg[-1][2] for leg in legs)
    return sorted(recency, key=lambda m: -recency[m])[:max_triads]


def leg_type(events: Sequence[Event], end: int, m: int, t: float) -> int:
    """0 if `end` has only sent to m before t, 1 if it has only received, 2 if both."""
    senders = {event[0] for event in meetings(events, end, m, t)}
    return 2 if len(senders) == 2 else 0 if end in senders else 1


def intensity(
    params: Params, events: Sequence[Event], event: Event, max_triads: int, lifting: bool
) -> float:
    """λ of an event, straight from its definition."""
    x, y, t = event
    u, decay, s = params["vectors"], np.exp(params["log_decay"]), params["type_scores"]
    gain = np.exp(s).sum() if lifting else 1.0
    w = np.exp(s) / np.exp(s).sum()

    def leg(end: int, m: int) -> float:
        d = np.sum((u[end] - u[m]) ** 2)
        total = sum(np.exp(-decay[end] * (t - when)) for *_, when in meetings(events, end, m, t))
        return decay[end] * total / (1 + decay[end] * total) / (1 + d) if lifting else -d * total

    value = -np.sum((u[x] - u[y]) ** 2)
    for m in middles(events, x, y, t, max_triads):
        kind = 3 * leg_type(events, x, m, t) + leg_type(events, y, m, t)
        value += gain * w[kind] * (leg(x, m) * leg(y, m) if lifting else leg(x, m) + leg(y, m))
    return float(value)


def loss(params: Params, max_triads: int, lifting: bool) -> float:
    """The weighted loss of `SAMPLES`. A negative replaces the end that the sample goes to."""
    total = 0.0
    for e, flipped, negatives in SAMPLES:
        x, y, t = EVENTS[e]
        false = [(n, y, t) if flipped else (x, n, t) for n in negatives if n >= 0]
        for event, sign in [(EVENTS[e], 1), *((event, -1) for event in false)]:
            value = intensity(params, EVENTS, event, max_triads, lifting)
            total += float(WEIGHTS[e]) * np.logaddexp(0, -sign * value)
    return total


def step(params: Params, learning_rate: float, max_triads: int, lifting: bool) -> Params:
    """One batch and the end of an epoch, by the code that trains."""
    source, target, time = (np.array(column) for column in zip(*EVENTS, strict=True))
    source, target = source.astype(np.int32), target.astype(np.int32)
    tick, clock = ticks(time)
    history = build_history(Events(np.arange(6), source, target, time), tick)
    pair = np.array([sample[0] for sample in SAMPLES], dtype=np.int32)
    flipped = np.array([sample[1] for sample in SAMPLES])
    batch = Batch(
        pair=pair,
        source=np.where(flipped, target[pair], source[pair]),
        target=np.where(flipped, source[pair], target[pair]),
        flipped=flipped,
        negatives=np.array([sample[2] for sample in SAMPLES], dtype=np.int32),
        seed=0,
    )
    vectors, log_decay, scores = (
        padded(params["vectors"]),
        params["log_decay"],
        params["type_scores"],
    )
    positives = Positives(source, target, tick, WEIGHTS)
    search = Search(max_triads, lookback=32, max_repeats=4, open_only=False)
    finder = TriadFinder(history, clock, search)
    objective = MTNEObjective(positives, finder, vectors, log_decay, scores, lifting)
    objective.step(batch, learning_rate, scores)
    objective.end_epoch(Workers())
    vectors = vectors[:, : params["vectors"].shape[1]]
    return {"vectors": vectors, "log_decay": log_decay, "type_scores": scores}


def cases() -> list[Case]:
    """The base rate alone, then with each form of the triad term."""
    random = np.random.default_rng(0)
    params = {
        "vectors": random.normal(scale=0.35, size=(6, 3)),
        "log_decay": random.normal(scale=0.5, size=6),
        "type_scores": random.normal(scale=0.5, size=9),
    }
    terms = {"base rate": (0, True), "lifting triads": (2, True), "published triads": (2, False)}
    return [
        Case(
            term,
            params,
            partial(loss, max_triads=max_triads, lifting=lifting),
            partial(step, max_triads=max_triads, lifting=lifting),
            {"log_decay": decay_multiplier(lift_forward(params["type_scores"], lifting), lifting)},
        )
        for term, (max_triads, lifting) in terms.items()
    ]
