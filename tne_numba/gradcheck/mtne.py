"""MTNE's loss in plain NumPy, from the list of events, and its kernels set beside it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from tne_numba.engine.rows import padded
from tne_numba.engine.schedule import Batch
from tne_numba.engine.workers import Workers
from tne_numba.gradcheck.case import Case, Params
from tne_numba.graph.events import Events
from tne_numba.graph.history import build_history, ticks
from tne_numba.mtne.loss import lift_forward
from tne_numba.mtne.objective import MTNEObjective, decay_multiplier
from tne_numba.mtne.paths import PathFinder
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

# Nodes 0 to 2 send to nodes 3 to 5: a bipartite network, with paths in place of triads.
BIPARTITE_EVENTS: list[Event] = [
    (0, 3, 0), (1, 3, 0.125), (1, 4, 0.25), (2, 4, 0.375), (0, 3, 0.5), (2, 5, 0.625),
    (1, 4, 0.75), (1, 5, 0.875), (2, 4, 1), (1, 3, 1.125), (2, 5, 1.25), (0, 4, 1.5),
    (2, 3, 1.75), (0, 5, 2), (1, 4, 2.25), (2, 5, 2.5),
]  # fmt: skip
BIPARTITE_SAMPLES: list[Sample] = [
    (11, False, [5, 1]),
    (11, True, [2, 2]),
    (12, False, [4, 5]),
    (13, True, [1, -1]),
    (14, False, [3, 5]),
    (15, True, [0, 3]),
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


def triads(events: Sequence[Event], x: int, y: int, t: float, count: int) -> list[tuple[int, int]]:
    """The far ends of each triad's two legs, which are one node."""
    return [(m, m) for m in middles(events, x, y, t, count)]


def paths(events: Sequence[Event], x: int, y: int, t: float, count: int) -> list[tuple[int, int]]:
    """The (m, m′) of the paths x–m–m′–y before t: by the most recent leg of y, then of x."""
    recency, others = {}, {end for event in events for end in event[:2]} - {x, y}
    for m, far in permutations(others, 2):
        links = [meetings(events, a, b, t) for a, b in ((x, m), (m, far), (far, y))]
        if all(links):
            recency[m, far] = links[2][-1][2], links[0][-1][2]
    return sorted(recency, key=recency.__getitem__, reverse=True)[:count]


class Problem(NamedTuple):
    """A small network, and its motif: found plainly, and by the code that trains."""

    events: list[Event]
    samples: list[Sample]
    motifs: Callable[..., list[tuple[int, int]]]
    finder: type[TriadFinder]


TRIADS = Problem(EVENTS, SAMPLES, triads, TriadFinder)
PATHS = Problem(BIPARTITE_EVENTS, BIPARTITE_SAMPLES, paths, PathFinder)


def leg_type(events: Sequence[Event], end: int, m: int, t: float) -> int:
    """0 if `end` has only sent to m before t, 1 if it has only received, 2 if both."""
    senders = {event[0] for event in meetings(events, end, m, t)}
    return 2 if len(senders) == 2 else 0 if end in senders else 1


def intensity(
    params: Params, problem: Problem, event: Event, flipped: bool, max_triads: int, lifting: bool
) -> float:
    """λ of an event, straight from its definition. The search starts from the sample's source."""
    events, (x, y, t) = problem.events, event
    motifs = problem.motifs(events, *((y, x) if flipped else (x, y)), t, max_triads)
    u, decay, s = params["vectors"], np.exp(params["log_decay"]), params["type_scores"]
    gain = np.exp(s).sum() if lifting else 1.0
    w = np.exp(s) / np.exp(s).sum()

    def leg(end: int, m: int) -> float:
        d = np.sum((u[end] - u[m]) ** 2)
        total = sum(np.exp(-decay[end] * (t - when)) for *_, when in meetings(events, end, m, t))
        return decay[end] * total / (1 + decay[end] * total) / (1 + d) if lifting else -d * total

    value = -np.sum((u[x] - u[y]) ** 2)
    for m_x, m_y in (motif[::-1] if flipped else motif for motif in motifs):
        kind = 3 * leg_type(events, x, m_x, t) + leg_type(events, y, m_y, t)
        eta_x, eta_y = leg(x, m_x), leg(y, m_y)
        value += gain * w[kind] * (eta_x * eta_y if lifting else eta_x + eta_y)
    return float(value)


def loss(params: Params, problem: Problem, max_triads: int, lifting: bool) -> float:
    """The weighted loss of the samples. A negative replaces the end that the sample goes to."""
    total = 0.0
    for e, flipped, negatives in problem.samples:
        x, y, t = problem.events[e]
        false = [(n, y, t) if flipped else (x, n, t) for n in negatives if n >= 0]
        for event, sign in [((x, y, t), 1), *((event, -1) for event in false)]:
            value = intensity(params, problem, event, flipped, max_triads, lifting)
            total += float(WEIGHTS[e]) * np.logaddexp(0, -sign * value)
    return total


def step(
    params: Params, learning_rate: float, problem: Problem, max_triads: int, lifting: bool
) -> Params:
    """One batch and the end of an epoch, by the code that trains."""
    source, target, time = (np.array(column) for column in zip(*problem.events, strict=True))
    source, target = source.astype(np.int32), target.astype(np.int32)
    tick, clock = ticks(time)
    history = build_history(Events(np.arange(6), source, target, time), tick)
    pair = np.array([sample[0] for sample in problem.samples], dtype=np.int32)
    flipped = np.array([sample[1] for sample in problem.samples])
    batch = Batch(
        pair=pair,
        source=np.where(flipped, target[pair], source[pair]),
        target=np.where(flipped, source[pair], target[pair]),
        flipped=flipped,
        negatives=np.array([sample[2] for sample in problem.samples], dtype=np.int32),
        seed=0,
    )
    vectors, log_decay, scores = (
        padded(params["vectors"]),
        params["log_decay"],
        params["type_scores"],
    )
    positives = Positives(source, target, tick, WEIGHTS)
    search = Search(max_triads, lookback=32, max_repeats=4, open_only=False)
    finder = problem.finder(history, clock, search)
    objective = MTNEObjective(positives, finder, vectors, log_decay, scores, lifting)
    objective.step(batch, learning_rate, scores)
    objective.end_epoch(Workers())
    vectors = vectors[:, : params["vectors"].shape[1]]
    return {"vectors": vectors, "log_decay": log_decay, "type_scores": scores}


def cases() -> list[Case]:
    """The base rate alone, then with each form of the motif term."""
    random = np.random.default_rng(0)
    params = {
        "vectors": random.normal(scale=0.35, size=(6, 3)),
        "log_decay": random.normal(scale=0.5, size=6),
        "type_scores": random.normal(scale=0.5, size=9),
    }
    terms = {
        "base rate": (TRIADS, 0, True),
        "lifting triads": (TRIADS, 2, True),
        "published triads": (TRIADS, 2, False),
        "four-node paths": (PATHS, 2, True),
    }
    return [
        Case(
            term,
            params,
            partial(loss, problem=problem, max_triads=max_triads, lifting=lifting),
            partial(step, problem=problem, max_triads=max_triads, lifting=lifting),
            {"log_decay": decay_multiplier(lift_forward(params["type_scores"], lifting), lifting)},
        )
        for term, (problem, max_triads, lifting) in terms.items()
    ]
