"""Bi-DNE's loss in plain NumPy, on six nodes that each fill several roles.

Nodes 0 to 4 are active. Node 5 is silent: it enters every term, and must not move.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse

from tne_numba.bidne.closure import ClosureStep
from tne_numba.bidne.estimator import BiDNE
from tne_numba.bidne.growth import Growth
from tne_numba.bidne.loss import Triads
from tne_numba.bidne.objective import THETA_MULTIPLIER, Previous, Shared, SnapshotObjective
from tne_numba.bidne.sampling import SnapshotData, linked_pairs
from tne_numba.bidne.settings import Settings
from tne_numba.engine.adjacency import adjacency
from tne_numba.engine.schedule import Batch
from tne_numba.engine.workers import Workers
from tne_numba.gradcheck.case import Case, Params

Loss = Callable[[np.ndarray, Settings], float]
Move = Callable[[SnapshotObjective, float], None]

DIMENSIONS, ACTIVE = 6, 5
COMMUNITY = np.array([0, 0, 0, 1, 1, -1], dtype=np.int32)
EDGES = np.array([[0, 1], [1, 2], [2, 3], [3, 4], [0, 2], [1, 5]], dtype=np.int32)
CURRENT = np.array([True, True, True, True, False, False])
COUNTED = np.array([True, False, True, False, True, True])
LASTING = np.array([1.6, 1.0, 1.6, 1.0, 0.6, 0.96])
# A negative for each end of each edge. The sample after it shares it, as its second negative.
# Some are linked to their node, and so must be passed over.
NEGATIVES = np.array([4, 3, 4, 0, 5, 1, 0, 2, 3, 4, 3, 0], dtype=np.int32)
# Triads i, j, k. The first pair closes with two common neighbours; the next closes with one.
TRIADS = np.array([[0, 3, 2], [0, 3, 1], [2, 4, 3], [5, 2, 1], [1, 3, 0], [0, 4, 5]], np.int32)
BOUNDS, CLOSES = np.array([0, 2, 3, 4, 5, 6], np.int32), np.array([True, True, False, False, False])
STEP = 2  # of the growth law's four, the one that the counted edges stand for
NODES, PAIRS, REAL = np.array([4, 6, 9, 14]), np.array([3, 6, 11, 19]), np.array([3, 5, 8, 4])
SIZES, AFFINITRIAD_C = np.array([3.0, 5, COUNTED.sum(), 9]), np.array([0.4, 0.3, 0.0, 0.35])

_rng = np.random.default_rng(4)
U, EARLIER = _rng.normal(0, 0.45, (2, 6, DIMENSIONS))
U[4, 0] += 4.6  # far enough off to be near the slow margin
THETA, TRIAD_C = _rng.normal(0, 1, DIMENSIONS), _rng.uniform(0.1, 0.5, (len(TRIADS), 2))
LAW = np.array([-0.4, 0.7, 0.6])


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def _hinge_loss(u: np.ndarray, weights: np.ndarray, k: int, alpha: float, margin: float) -> float:
    def hinge(i: int, j: int, g: int) -> float:
        xi = 1 - alpha if COMMUNITY[i] == COMMUNITY[j] else alpha
        return max(0, xi * g * np.sum((u[i] - u[j]) ** 2) + margin)

    linked = {frozenset(edge) for edge in EDGES[CURRENT].tolist()}
    total = 0.0
    for s, (i, j) in enumerate(np.hstack([EDGES, EDGES[:, ::-1]]).reshape(-1, 2).tolist()):
        drawn = [NEGATIVES[s], NEGATIVES[max(s - 1, 0)]][:k]
        unlinked = [n for n in drawn if i < ACTIVE and n != i and {i, n} not in linked]
        total += weights[s // 2] * (hinge(i, j, 1) + sum(hinge(i, n, -1) for n in unlinked))
    return total


def community_loss(u: np.ndarray, settings: Settings) -> float:
    """L_c: the published hinge, or one for each part of the vectors."""
    slow = round(DIMENSIONS * settings.slow_share)
    if not slow:
        return _hinge_loss(u, CURRENT, 2, settings.alpha, settings.gamma)
    lasting = _hinge_loss(u[:, :slow], LASTING, 1, settings.alpha, 16 * settings.gamma)
    return lasting + _hinge_loss(u[:, slow:], CURRENT, 2, 0.5, settings.gamma)


def closure_loss(u: np.ndarray, theta: np.ndarray) -> float:
    """L_t, as products of probabilities."""
    i, j, k = TRIADS.T
    p = _sigmoid((TRIAD_C[:, :1] * (u[k] - u[i]) + TRIAD_C[:, 1:] * (u[k] - u[j])) @ theta)
    stays_open = np.array([np.prod(1 - p[first:last]) for first, last in pairwise(BOUNDS)])
    return -np.log(np.where(CLOSES, 1 - stays_open, stays_open)).sum()


def growth_losses(u: np.ndarray, law: np.ndarray, settings: Settings) -> np.ndarray:
    """ρ² of each step."""
    i, j = EDGES[COUNTED].T
    sums = SIZES * AFFINITRIAD_C
    if slow := round(DIMENSIONS * settings.slow_share):
        u = u[:, :slow] / 4
    sums[STEP] = _sigmoid(-np.sum((u[i] - u[j]) ** 2, axis=1)).sum()
    phi, omega, epsilon = np.exp(law[0]), law[1], law[2]
    fitted = NODES * sums / (PAIRS * np.arange(1, 5) ** epsilon) * phi * (NODES - 1) ** omega
    if settings.growth_loss == "log":
        return np.log(fitted / REAL) ** 2
    return ((fitted - REAL) / REAL.mean()) ** 2


def smoothness_loss(u: np.ndarray, settings: Settings) -> float:
    """λ Σ N_i ‖u_i − u′_i‖²."""
    neighbours = np.bincount(EDGES[CURRENT].ravel())
    return settings.smoothness * neighbours @ np.sum((u - EARLIER)[:ACTIVE] ** 2, axis=1)


def _objective(u: np.ndarray, theta: np.ndarray, settings: Settings) -> SnapshotObjective:
    half = sparse.csr_array((np.ones(CURRENT.sum()), tuple(EDGES[CURRENT].T)), (ACTIVE, ACTIVE))
    pairs = EDGES[:, 0], EDGES[:, 1], CURRENT, COUNTED, LASTING
    parts = linked_pairs(*pairs, COMMUNITY, adjacency(half + half.T), False, settings)
    parts = [part._replace(both_ways=True) for part in parts]
    triads, measured = Triads(TRIADS, TRIAD_C, BOUNDS, CLOSES), EDGES[COUNTED].T.copy()
    data = SnapshotData(
        np.arange(len(u)), COMMUNITY[:ACTIVE], CURRENT.sum(), parts, triads, measured, COUNTED.sum()
    )
    logarithmic = settings.growth_loss == "log"
    growth = Growth(NODES, PAIRS, REAL, SIZES.copy(), AFFINITRIAD_C.copy(), LAW, logarithmic)
    shared = Shared(settings.split(theta[None]), growth)
    previous = Previous(settings.split(EARLIER), np.arange(ACTIVE))
    objective = SnapshotObjective(data, settings.split(u), previous, shared, STEP, 1, settings)
    objective.measure_growth()
    return objective


def _springs(objective: SnapshotObjective, learning_rate: float) -> None:
    """A fixed batch for each part: each of its pairs from both ends."""
    objective.growth_backward()
    for part in objective.springs:
        edges = np.column_stack([part.schedule.source, part.schedule.target])
        pair = np.repeat(np.arange(len(edges), dtype=np.int32), 2)
        ends, negatives = (edges.ravel(), edges[:, ::-1].ravel()), NEGATIVES[: len(pair), None]
        part.step(Batch(pair, *ends, pair < 0, negatives, 0), learning_rate, part.shared)


def _closure(objective: SnapshotObjective, learning_rate: float) -> None:
    shared, beta = objective.shared, objective.settings.beta_triad
    triads, parts = objective.data.triads, objective.parts
    step = ClosureStep(triads, parts, shared.theta, beta, learning_rate, Workers())
    shared.theta = step.finish(ACTIVE, THETA_MULTIPLIER)[1]


def _smoothness(objective: SnapshotObjective, learning_rate: float) -> None:
    objective.smooth(Workers(), learning_rate)


def _step(move: Move, settings: Settings) -> Callable[[Params, float], Params]:
    def step(params: Params, learning_rate: float) -> Params:
        objective = _objective(_all_rows(params), params.get("θ", THETA), settings)
        move(objective, learning_rate)
        u = settings.join(objective.parts, len(U))
        # A silent node that moved would show as an error in every row.
        u = u[:ACTIVE] + np.abs(u[ACTIVE:] - U[ACTIVE:]).sum() * np.sign(learning_rate)
        return {"u": u, "θ": settings.join(objective.shared.theta, 1)[0]}

    return step


def _all_rows(params: Params) -> np.ndarray:
    return np.vstack([params["u"], U[ACTIVE:]])


def _law_case(term: str, settings: Settings) -> Case:
    names = ("log φ", "ω", "ε")

    def loss(params: Params) -> float:
        law = np.concatenate([params[name] for name in names])
        return growth_losses(U, law, settings).sum() + 0.003 * np.sum((law[1:] - 1) ** 2)

    def step(params: Params, learning_rate: float) -> Params:
        grad = _objective(U, THETA, settings).shared.growth.gradient()[0]
        return {name: params[name] - learning_rate * grad[k] for k, name in enumerate(names)}

    return Case(term, dict(zip(names, LAW[:, None], strict=True)), loss, step)


def _cases(form: str, model: BiDNE) -> list[Case]:
    full = Settings.of(model)._replace(n_components=DIMENSIONS, n_negatives=2, beta_growth=0.7)
    start = {"u": U[:ACTIVE]}

    def case(term: str, loss: Loss, move: Move, settings: Settings = full) -> Case:
        step = _step(move, settings)
        return Case(f"{term} ({form})", start, lambda p: loss(_all_rows(p), settings), step)

    def with_growth(u: np.ndarray, settings: Settings) -> float:
        # The batch has each edge twice, so its L_m counts twice too.
        growth = 2 * COUNTED.sum() * growth_losses(u, LAW, settings)[STEP]
        weight = settings.beta_growth * (16 if settings.slow_share else 1)
        return community_loss(u, settings) + weight * growth

    closure = Case(
        f"closure ({form})",
        {**start, "θ": THETA},
        lambda params: closure_loss(_all_rows(params), params["θ"]),
        _step(_closure, full),
        {"u": full.beta_triad, "θ": THETA_MULTIPLIER / len(CLOSES)},
    )
    found = [
        case("community hinge", community_loss, _springs, full._replace(beta_growth=0)),
        closure,
        case("hinge and growth", with_growth, _springs),
        _law_case(f"growth law ({form})", full),
    ]
    if full.smoothness:
        found.append(case("smoothness", smoothness_loss, _smoothness))
    return found


def cases() -> list[Case]:
    """A case for each term, in the default and in the published form."""
    return _cases("default", BiDNE()) + _cases("paper", BiDNE.paper())
