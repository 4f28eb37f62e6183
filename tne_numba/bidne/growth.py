"""The growth term: the number of new edges follows a densification law.

    Δe′(a) = n(a) · r(a) · φ · (n(a) − 1)^ω        r(a) = Σ_edges σ(−d(i,j)) / (e(a) · a^ε)
    L_m    = ρ²                                    ρ compares Δe′(a) with the real Δe(a)

n and e count the nodes and distinct pairs seen up to snapshot a, numbered from 1.
Derived in docs/gradients/bidne.md, "The growth law".
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tne_numba.graph.snapshots import Snapshots

START = np.array([0.0, 1.0, 1.0])  # log φ, ω, ε
# κ. As n grows with a, the data hardly tell ω from ε, so a weak prior holds both near 1.
_PRIOR = np.array([0.0, 0.003, 0.003])
_GROUP_EVENTS = 2_000_000


@dataclass
class Growth:
    """The law, and the steps from snapshot a to a + 1 that it is fitted to, an entry for each.

    Attributes:
        nodes: n(a). Like `pairs`, it may go on to the last snapshot.
        pairs: e(a).
        real: Δe(a) = e(a + 1) − e(a).
        edges: m(a), the number of edges in snapshot a itself.
        affinity: s(a), so that Σ σ(−d) = m·s. It is 0 for a step that training has yet to reach.
        law: log φ, ω and ε.
        logarithmic: ρ = log(Δe′ / Δe) if true, else (Δe′ − Δe) / mean Δe.
    """

    nodes: np.ndarray
    pairs: np.ndarray
    real: np.ndarray
    edges: np.ndarray
    affinity: np.ndarray
    law: np.ndarray
    logarithmic: bool

    def fitted(self, steps: np.ndarray) -> np.ndarray:
        """Δe′ at these steps, each of which has edges."""
        known = self.nodes[steps] * self.edges[steps] * self.affinity[steps] / self.pairs[steps]
        return known * np.exp(self.features(steps) @ self.law)

    def features(self, steps: np.ndarray) -> np.ndarray:
        """∂ log Δe′ / ∂(log φ, ω, ε) = (1, log(n − 1), −log a), a row for each step."""
        ones = np.ones(len(steps))
        return np.column_stack([ones, np.log(self.nodes[steps] - 1), -np.log(steps + 1)])

    def residuals(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ρ, and v = ∂ρ/∂ log Δe′. In the logarithm, a step with no new edge counts as ½."""
        fitted, real = self.fitted(steps), self.real[steps]
        if self.logarithmic:
            return np.log(fitted / np.maximum(real, 0.5)), np.ones(len(steps))
        scale = max(self.real[self.reached()].mean(), 1)
        return (fitted - real) / scale, fitted / scale

    def edge_gradient(self, step: int) -> tuple[float, float]:
        """The step's loss ρ², and ∂(m·ρ²)/∂σ(−d) = 2ρ·v / s for each of its edges."""
        if not self.affinity[step]:
            return 0.0, 0.0
        (rho,), (v,) = self.residuals(np.array([step]))
        return rho**2, 2 * rho * v / self.affinity[step]

    def gradient(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of Σρ² + κ·((ω − 1)² + (ε − 1)²) in (log φ, ω, ε), and its curvature.

        With J = ∂ρ/∂(log φ, ω, ε), the sum's share of them is 2·Jᵀρ and 2·JᵀJ.
        """
        steps = self.reached()
        rho, v = self.residuals(steps)
        jacobian = v[:, None] * self.features(steps)
        gradient = np.einsum("ai,a", jacobian, rho) + _PRIOR * (self.law - START)
        return 2 * gradient, 2 * (np.einsum("ai,aj", jacobian, jacobian) + np.diag(_PRIOR))

    def learn(self) -> None:
        """A Gauss-Newton step: down the gradient, scaled by the curvature."""
        steps = self.reached()
        if not len(steps):
            return
        if not self.logarithmic:  # far from the data v vanishes, so first match the total
            total = max(self.real[steps].sum(), 0.5)
            self.law = self.law + np.array([np.log(total / self.fitted(steps).sum()), 0, 0])
        gradient, curvature = self.gradient()
        move = np.linalg.solve(curvature, gradient)
        reach = 1 if self.logarithmic else np.abs(self.features(steps) @ move).max()
        self.law = self.law - move / max(reach, 1)

    def reached(self) -> np.ndarray:
        """The steps that the law is fitted to so far."""
        return np.flatnonzero(self.affinity > 0)

    def to_frame(self) -> pd.DataFrame:
        """The real and fitted number of new edges in each snapshot from 1 on."""
        fitted = np.zeros(len(self.real))
        fitted[self.reached()] = self.fitted(self.reached())
        index = pd.RangeIndex(1, len(fitted) + 1, name="snapshot")
        return pd.DataFrame({"real": self.real, "fitted": fitted}, index=index)


def count_growth(graphs: Snapshots, logarithmic: bool) -> Growth:
    """The counts n, e and Δe of each step, with the law yet to be fitted."""
    events = graphs.events
    # Pairs are hashed a group at a time, which bounds the table's size and each call's time.
    n_groups = min(len(events) // _GROUP_EVENTS + 1, 256)
    group = ((events.source ^ events.target) % n_groups).astype(np.uint8)
    pairs = np.zeros(len(graphs), dtype=np.int64)
    for number in range(n_groups):
        members = np.flatnonzero(group == number)
        i, j = events.source[members], events.target[members]
        keys = np.minimum(i, j).astype(np.int64) * events.n_nodes + np.maximum(i, j)
        pairs += np.searchsorted(members[~pd.Index(keys).duplicated()], graphs.stretches[:, 1])
    edges, mean = np.zeros((2, len(graphs) - 1))
    return Growth(graphs.n_seen, pairs, np.diff(pairs), edges, mean, START, logarithmic)
