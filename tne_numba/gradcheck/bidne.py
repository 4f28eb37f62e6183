"""Bi-DNE's loss in plain NumPy, on six nodes that each fill several roles.

Nodes 0 to 4 are active. Node 5 is silent: it enters every term, and must not move.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse

from tne_numba.bidne.estimator import BiDNE
from tne_numba.bidne.growth import Growth
from tne_numba.bidne.loss import Triads
from tne_numba.bidne.objective import THETA_MULTIPLIER, Anchors, Shared, SnapshotObjective
from tne_numba.bidne.sampling import Pairs, SnapshotData
from tne_numba.bidne.settings import Settings
from tne_numba.engine.adjacency import adjacency
from tne_numba.engine.schedule import Batch, Schedule
from tne_numba.engine.trainer import Epoch, Trainer
from tne_numba.gradcheck.case import Case, Params

DIMENSIONS, ACTIVE = 6, 5
COMMUNITY = np.array([0, 0, 0, 1, 1, -1], dtype=np.int32)
EDGES = np.array([[0, 1], [1, 2], [2, 3], [3, 4], [0, 2], [1, 5]], dtype=np.int32)
CURRENT = np.array([True, True, True, True, False, False])
COUNTED = np.array([True, False, True, False, True, True])
LASTING = np.array([1.6, 1.0, 1.6, 1.0, 0.6, 0.96])
# Two for each end of each edge. Some are linked to their node, and so must be passed over.
NEGATIVES = np.array(
    [
        [3, 4],
        [2, 5],
        [4, 0],
        [5, 3],
        [0, 4],
        [1, 5],
        [1, 0],
        [2, 1],
        [4, 3],
        [4, 1],
        [3, 4],
        [0, 2],
    ],
    dtype=np.int32,
)
# Triads i, j, k. The first pair closes with two common neighbours; the next closes with one.
TRIADS = np.array([[0, 3, 2], [0, 3, 1], [2, 4, 3], [5, 2, 1], [1, 3, 0], [0, 4, 5]], np.int32)
BOUNDS, CLOSES = np.array([0, 2, 3, 4, 5, 6], np.int32), np.array([True, True, False, False, False])
STEP = 2  # of the growth law's four, the one that the counted edges stand for
NODES, PAIRS, REAL = np.array([4, 6, 9, 14]), np.array([3, 6, 11, 19]), np.array([3, 5, 8, 4])
SIZES, AFFINITIES = np.array([3.0, 5, COUNTED.sum(), 9]), np.array([0.4, 0.3, 0.0, 0.35])

_rng = np.random.default_rng(4)
U, EARLIER = _rng.normal(0, 0.45, (2, 6, DIMENSIONS))
U[4, 0] += 4.6  # far enough off to be near the slow margin
THETA, TIES = _rng.normal(0, 1, DIMENSIONS), _rng.uniform(0.1, 0.5, (len(TRIADS), 2))
LAW = np.array([-0.4, 0.7, 0.6])


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def _hinge_loss(u: np.ndarray, weights: np.ndarray, k: int, alpha: float, margin: float) -> float:
    def hinge(i: int, j: int, g: int) -> float:
        xi = 1 - alpha if COMMUNITY[i] == COMMUNITY[j] else alpha
        return max(0, xi * g * np.sum((u[i] - u[j]) ** 2) + margin)

    linked = {frozenset(edge) for edge in EDGES[CURRENT].tolist()}
    total = 0.0
    for e, edge in enumerate(EDGES.tolist()):
        for (i, j), drawn in zip((edge, edge[::-1]), NEGATIVES[2 * e : 2 * e + 2], strict=True):
            unlinked = [n for n in drawn[:k] if i < ACTIVE and {i, n} not in linked]
            total += weights[e] * (hinge(i, j, 1) + sum(hinge(i, n, -1) for n in unlinked))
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
    p = _sigmoid((TIES[:, :1] * (u[k] - u[i]) + TIES[:, 1:] * (u[k] - u[j])) @ theta)
    stays_open = np.array([np.prod(1 - p[first:last]) for first, last in pairwise(BOUNDS)])
    return -np.log(np.where(CLOSES, 1 - stays_open, stays_open)).sum()


def growth_losses(u: np.ndarray, law: np.ndarray, settings: Settings) -> np.ndarray:
    """ρ² of each step."""
    i, j = EDGES[COUNTED].T
    sums = SIZES * AFFINITIES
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


class _HeldLaw(Growth):
    """The law as it stands, so that the vectors' gradient is taken at a known point."""

    def learn(self) -> None:
        pass


def _objective(u: np.ndarray, theta: np.ndarray, settings: Settings) -> SnapshotObjective:
    layout = settings.layout
    half = sparse.csr_array((np.ones(CURRENT.sum()), tuple(EDGES[CURRENT].T)), (ACTIVE, ACTIVE))
    graph = adjacency(half + half.T)
    pairs = Pairs(LASTING, CURRENT, COUNTED, COMMUNITY, graph, ACTIVE, layout.split, False)
    schedule = Schedule(EDGES[:, 0], EDGES[:, 1], len(u), 2)
    triads, measured = Triads(TRIADS, TIES, BOUNDS, CLOSES), EDGES[COUNTED].T.copy()
    data = SnapshotData(np.arange(len(u)), schedule, pairs, triads, measured, COUNTED.sum())
    logarithmic = settings.growth_loss == "log"
    growth = _HeldLaw(NODES, PAIRS, REAL, SIZES.copy(), AFFINITIES.copy(), LAW, logarithmic)
    common = Shared(layout.widen(theta[None]), growth)
    anchors = Anchors(layout.widen(EARLIER), np.arange(ACTIVE))
    return SnapshotObjective(data, layout.widen(u), anchors, common, STEP, settings)


def _epoch(params: Params, rate: float, settings: Settings, springs: bool) -> Params:
    """One epoch of the real objective, on one fixed batch."""
    objective = _objective(_all_rows(params), params.get("θ", THETA), settings)
    pair = np.repeat(np.arange(len(EDGES), dtype=np.int32), 2)
    batch = Batch(pair, EDGES.ravel(), EDGES[:, ::-1].ravel(), pair < 0, NEGATIVES, 0)

    class OneBatch(Trainer):
        def sgd_pass(self, *args: object) -> float:  # type: ignore[override]
            return objective.step(batch, rate, objective.shared) if springs else 0.0

    objective.run_epoch(OneBatch(), Epoch(0, rate, rate), 0)
    u = settings.layout.narrow(objective.vectors)
    # A silent node that moved would show as an error in every row.
    u = u[:ACTIVE] + np.abs(u[ACTIVE:] - U[ACTIVE:]).sum() * np.sign(rate)
    return {"u": u, "θ": settings.layout.narrow(objective.common.theta)[0]}


def _all_rows(params: Params) -> np.ndarray:
    return np.vstack([params["u"], U[ACTIVE:]])


def _law_case(term: str, settings: Settings) -> Case:
    names = ("log φ", "ω", "ε")

    def loss(params: Params) -> float:
        law = np.concatenate([params[name] for name in names])
        return growth_losses(U, law, settings).sum() + 0.003 * np.sum((law[1:] - 1) ** 2)

    def step(params: Params, rate: float) -> Params:
        objective = _objective(U, THETA, settings)
        objective.measure_growth()
        gradient = objective.common.growth.gradient()[0]
        return {name: params[name] - rate * g for name, g in zip(names, gradient, strict=True)}

    return Case(term, dict(zip(names, LAW[:, None], strict=True)), loss, step)


def _cases(form: str, model: BiDNE) -> list[Case]:
    full = Settings.of(model)._replace(n_components=DIMENSIONS, beta_growth=0.7)
    bare = full._replace(beta_triad=0, beta_growth=0, smoothness=0)
    start = {"u": U[:ACTIVE]}

    def case(
        term: str, loss: Callable[[np.ndarray], float], settings: Settings, springs: bool
    ) -> Case:
        return Case(
            f"{term} ({form})",
            start,
            lambda params: loss(_all_rows(params)),
            lambda params, rate: _epoch(params, rate, settings, springs),
        )

    def with_growth(u: np.ndarray) -> float:
        # An epoch has each edge twice, so its L_m counts twice too.
        growth = 2 * COUNTED.sum() * growth_losses(u, LAW, full)[STEP]
        return community_loss(u, full) + full.beta_growth * growth * (16 if full.slow_share else 1)

    closure = Case(
        f"closure ({form})",
        {**start, "θ": THETA},
        lambda params: closure_loss(_all_rows(params), params["θ"]),
        lambda params, rate: _epoch(params, rate, bare._replace(beta_triad=full.beta_triad), False),
        pace={"u": full.beta_triad, "θ": THETA_MULTIPLIER / len(CLOSES)},
    )
    found = [
        case("community hinge", lambda u: community_loss(u, full), bare, True),
        closure,
        case("hinge and growth", with_growth, bare._replace(beta_growth=full.beta_growth), True),
        _law_case(f"growth law ({form})", full),
    ]
    if full.smoothness:
        held = bare._replace(smoothness=full.smoothness)
        found.append(case("smoothness", lambda u: smoothness_loss(u, full), held, False))
    return found


def cases() -> list[Case]:
    """A case for each term, in the default and in the published form."""
    return _cases("default", BiDNE()) + _cases("paper", BiDNE.paper())
