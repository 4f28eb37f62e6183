"""The chance that an open pair is linked in the next snapshot.

The closure term has no intercept, so its own probability is near ½ for each common neighbour,
while a few in a hundred close. By default a logistic regression, fitted on the steps before, turns
it into a calibrated probability, with the help of the vectors and the pair's neighbourhood.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tne_numba.bidne.open_pairs import OpenPairs
from tne_numba.bidne.settings import Settings
from tne_numba.bidne.training import Trained
from tne_numba.graph.snapshots import Snapshots

_STEPS = 3  # the latest steps with open pairs, on which the regression is fitted
_MAX_SEARCHED = 30  # steps that are looked through for those
_SAMPLE = 10_000  # pairs of one step that close, at most, and as many that stay open
_MEMORY = 8  # snapshots in which a pair's earlier links are looked up
_PRIOR_RATE = 0.05  # of closing, for each unit of the Adamic-Adar index


class ClosureForecast:
    """Forecasts that read nothing after snapshot a. Pairs are rows of `graphs.local(a)`."""

    def __init__(
        self, graphs: Snapshots, trained: Sequence[Trained], settings: Settings, a: int
    ) -> None:
        self.graphs, self.trained, self.settings, self.a = graphs, trained, settings, a
        self.nodes, self.pairs = graphs.active(a), OpenPairs(graphs.local(a))
        self.u, self.community = np.asarray(trained[a].vectors), trained[a].community
        self.z = np.einsum("ij,j", self.u, trained[a].theta, dtype=np.float64)
        self.degree = self.pairs.graph @ np.ones(len(self.nodes))
        self._history = [self._among_nodes(b) for b in range(a - 1, -1, -1)[:_MEMORY]]

    def raw(self, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of common neighbours, and the term's own 1 − Π_k (1 − σ(x_k))."""
        count, q = self._sums(i, j)[:2]
        return count, -np.expm1(-q)

    def prior(self, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `raw`, from the Adamic-Adar index. Before any step has been seen, θ is random."""
        count, _, adamic_adar, _ = self._sums(i, j)
        return count, -np.expm1(-_PRIOR_RATE * adamic_adar)

    def calibrated(self) -> Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """A function like `raw`, fitted on the earlier steps; `prior` if there are none."""
        from scipy.special import expit
        from sklearn.linear_model import LogisticRegression

        steps: list[tuple[np.ndarray, ...]] = []
        for b in range(self.a - 1, -1, -1)[:_MAX_SEARCHED]:
            if len(steps) < _STEPS and len(self.graphs.active(b + 1)):
                step = ClosureForecast(self.graphs, self.trained, self.settings, b).examples()
                steps += [step] if len(step[0]) else []
        if not steps:
            return self.prior
        x, closes, weight = map(np.concatenate, zip(*steps, strict=True))
        mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
        # Half an average pair of each kind keeps the fit finite where all pairs did the same.
        x = np.vstack([(x - mean) / spread, np.zeros((2, len(mean)))])
        fitted = LogisticRegression(C=0.1, solver="newton-cholesky")
        fitted.fit(x, np.append(closes, [False, True]), np.append(weight, [0.5, 0.5]))

        def forecast(i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            count, features = self.features(i, j)
            score = np.einsum("ij,j", (features - mean) / spread, fitted.coef_[0])
            return count, expit(score + fitted.intercept_[0])

        return forecast

    def examples(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A sample of the open pairs: features, whether a + 1 links them, and sampling weights."""
        i, j = np.hstack([np.empty((2, 0), np.int32), *self.pairs.listed()], dtype=np.int32)
        closes = self._linked(self._among_nodes(self.a + 1), i, j)
        kinds, rng = (np.flatnonzero(closes), np.flatnonzero(~closes)), np.random.default_rng(0)
        drawn = [rng.choice(kind, min(len(kind), _SAMPLE), replace=False) for kind in kinds]
        weight = np.repeat([max(len(kind) / _SAMPLE, 1) for kind in kinds], list(map(len, drawn)))
        chosen = np.concatenate(drawn)
        return self.features(i[chosen], j[chosen])[1], closes[chosen], weight

    def features(self, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of common neighbours, and what the regression reads of each pair."""
        count, *sums = self._sums(i, j)
        squares = np.hsplit(np.square(self.u[i] - self.u[j]), self.settings.widths[:-1])
        faded = np.zeros(len(i))
        for age, earlier in enumerate(self._history):
            faded += self.settings.fade**age * self._linked(earlier, i, j)
        logged = [
            count,
            *sums,
            *(part.sum(axis=1) + 0.1 for part in squares),
            *np.sort([self.degree[i], self.degree[j]], axis=0),
            *np.sort([self.pairs.n_neighbours[i], self.pairs.n_neighbours[j]], axis=0),
        ]
        logs = np.log(np.maximum(np.array(logged, dtype=np.float64), 1e-12))
        plain = [faded, faded > 0, self._together(i, j), self.z[i] + self.z[j]]
        return count, np.vstack([logs, plain]).T

    def _sums(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Over each pair's common neighbours: 1, softplus(x), Adamic-Adar's term, w_i·w_j / deg."""
        sums, z, alpha = np.zeros((4, len(i))), self.z, self.settings.alpha
        for chunk in self.pairs.chunks(i, j):
            pair, k, w_i, w_j = self.pairs.common_neighbours(i[chunk], j[chunk])
            ends = i[chunk][pair], j[chunk][pair]
            by = np.where(self._together(*ends), 1 - alpha, alpha) / self.degree[k]
            x = by * w_i * (z[k] - z[ends[0]]) + by * w_j * (z[k] - z[ends[1]])
            rarity = 1 / np.log(np.maximum(self.pairs.n_neighbours[k], 2))
            for row, terms in enumerate(
                (None, np.logaddexp(0, x), rarity, w_i / self.degree[k] * w_j)
            ):
                sums[row, chunk] = np.bincount(pair, terms, chunk.stop - chunk.start)
        return sums

    def _together(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return (self.community[i] == self.community[j]) & (self.community[i] >= 0)

    def _among_nodes(self, b: int) -> tuple[OpenPairs, np.ndarray]:
        """Snapshot b, and the row there of each node of this snapshot."""
        return OpenPairs(self.graphs.local(b)), self.graphs.local_rows(b, self.nodes)

    @staticmethod
    def _linked(other: tuple[OpenPairs, np.ndarray], i: np.ndarray, j: np.ndarray) -> np.ndarray:
        pairs, row = other
        return pairs.entry(row[i], row[j]) >= 0
