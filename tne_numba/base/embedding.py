"""What every model with a vector per node can answer."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.params import whole
from tne_numba.base.ranking import most_popular, pair_matrix, ranking_table
from tne_numba.base.recommender import Ids, Ranker, Recommender, Request
from tne_numba.engine.neighbours import NeighbourIndex
from tne_numba.engine.topk import Ranking
from tne_numba.engine.trainer import ensure_finite
from tne_numba.engine.workers import Workers
from tne_numba.errors import InputError
from tne_numba.io.frames import as_events
from tne_numba.io.model_file import Saved


class EmbeddingModel(Recommender):
    """A model whose result is a vector per node.

    Attributes:
        embedding_: float32 vectors, a row for each of `nodes_`.
        loss_curve_: The mean loss of a sample in each epoch; empty if there are no epochs.
    """

    embedding_: np.ndarray
    loss_curve_: np.ndarray

    def transform(self, nodes: Ids) -> np.ndarray:
        """The vectors of these ids, in their order. An unknown id raises, naming it."""
        rows = self._rows(nodes)
        return self.embedding_[rows]

    def to_frame(self) -> pd.DataFrame:
        """The table that `tne embed` writes: node, dim_0, dim_1, …"""
        return vector_frame({"node": self.nodes_}, self.embedding_)

    def most_similar(
        self, nodes: Ids | None = None, k: int = 10, *, exact: bool = False
    ) -> pd.DataFrame:
        """Each node's k nearest nodes: node, rank, candidate and score (−distance²).

        For many nodes of a large network the search is approximate, unless `exact`.
        """
        whole(1).check("k", k)
        rows, n = self._rows(nodes), len(self.nodes_)
        itself = pair_matrix(np.arange(len(rows)), rows, (len(rows), n))
        rank = self._nearest(Request(rows, itself, np.ones(n, bool), min(k, n), exact=exact))
        with Workers(self.n_jobs) as workers:
            return ranking_table(self.nodes_[rows], self.nodes_, *rank(rows, itself, workers))

    def score(self, events: Any, y: None = None) -> float:
        """How well the vectors predict `events`, for parameter searches: 0.5 is chance, 1 perfect.

        The share of events whose target is nearer to the source than a random node is; ties count
        half. Events with an end that the model has not seen are left out.
        """
        check_is_fitted(self)
        later = as_events(events, like=self.events_)
        row = self.events_.index.find(later.nodes)
        source, target = row[later.source], row[later.target]
        known = (source >= 0) & (target >= 0) & (source != target)
        if not known.any():
            raise InputError("no event to score is between two nodes that the model knows")
        source, target = source[known], target[known]
        n = len(self.nodes_)
        other = (source + np.random.default_rng(0).integers(1, n, len(source))) % n
        u = self.embedding_
        true, false = (np.square(u[source] - u[ends]).sum(axis=1) for ends in (target, other))
        return float(np.mean(np.sign(false - true) + 1) / 2)

    def describe(self) -> dict[str, str]:
        facts = super().describe()
        facts["vectors"] = "{:,} × {:,}".format(*self.embedding_.shape)
        if len(self.loss_curve_):
            first, last = self.loss_curve_[[0, -1]]
            facts["loss"] = f"{first:.4g} to {last:.4g} over {len(self.loss_curve_):,} epochs"
        return facts

    def _rows(self, nodes: Ids | None) -> np.ndarray:
        check_is_fitted(self)
        return np.arange(len(self.nodes_)) if nodes is None else self.events_.index.rows(nodes)

    def _ranker(self, request: Request) -> Ranker:
        """By distance. A newcomer has no vector, and gets the nodes that are popular lately."""
        nearest = self._nearest(request)

        def rank(rows: np.ndarray, excluded: sparse.csr_array, workers: Workers) -> Ranking:
            best, scores = nearest(rows, excluded, workers)
            if len(new := np.flatnonzero(rows < 0)):
                best[new], scores[new] = most_popular(
                    self.events_, request.allowed, excluded[new], request.k
                )
            return best, scores

        return rank

    def _nearest(self, request: Request) -> Ranker:
        """The nearest allowed vectors, with scores −distance²."""
        vectors = self.embedding_
        index = NeighbourIndex(vectors, np.flatnonzero(request.allowed))
        if not request.exact:
            with Workers(self.n_jobs) as workers:
                index.cluster(request.rows, request.k, request.excluded, workers)
        return lambda rows, excluded, workers: index.search(
            vectors, request.k, workers, excluded, rows
        )

    def _check_result(self) -> None:
        # Squares too must be finite, or no distance would be.
        with np.errstate(over="ignore", invalid="ignore"):
            ensure_finite(4 * np.einsum("ij,ij->i", self.embedding_, self.embedding_))

    def _state(self) -> dict[str, Any]:
        return {"embedding": self.embedding_, "loss_curve": self.loss_curve_}

    def _restore(self, saved: Saved) -> None:
        self.embedding_ = saved.array("embedding", np.float32, (self.events_.n_nodes, None))
        self.loss_curve_ = saved.array("loss_curve", np.float64, (None,))


def vector_frame(keys: dict[str, Any], vectors: np.ndarray) -> pd.DataFrame:
    """The key columns, then dim_0, dim_1, …"""
    frame = pd.DataFrame(vectors, columns=[f"dim_{i}" for i in range(vectors.shape[1])])
    for place, (name, column) in enumerate(keys.items()):
        frame.insert(place, name, column)
    return frame
