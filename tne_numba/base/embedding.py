"""What every model with a vector per node can answer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.model import Model
from tne_numba.base.params import whole
from tne_numba.base.ranking import nearest, ranking_frame
from tne_numba.engine.trainer import ensure_finite
from tne_numba.errors import InputError
from tne_numba.io.frames import as_events
from tne_numba.io.model_file import Saved

Ids = Iterable[Any] | str | int


class EmbeddingModel(Model):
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

    def most_similar(self, nodes: Ids | None = None, k: int = 10) -> pd.DataFrame:
        """Each node's k nearest nodes: node, rank, candidate and score (−distance²)."""
        return self._rank(nodes, k)

    def recommend(
        self, nodes: Ids | None = None, k: int = 10, new_only: bool = False
    ) -> pd.DataFrame:
        """Each node's k likeliest partners: node, rank, candidate and score (−distance²).

        In a bipartite network only targets are candidates. With `new_only`, nodes that were ever
        linked to the node, in either direction, are left out.
        """
        check_is_fitted(self)
        is_target = self.events_.is_target
        if nodes is None and is_target is not None:
            nodes = self.nodes_[~is_target]
        linked = self.events_.adjacency() if new_only else None
        return self._rank(nodes, k, exclude=linked, allowed=is_target)

    def score(self, events: Any, y: None = None) -> float:
        """How well the vectors foretell `events`, for parameter searches: 0.5 is chance, 1 perfect.

        The share of events whose target is nearer to the source than a random node is; ties count
        half. Events with an end that the model has not seen are left out.
        """
        check_is_fitted(self)
        later = self.events_.conform(as_events(events))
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

    def _rank(self, nodes: Ids | None, k: int, **limits: Any) -> pd.DataFrame:
        whole(1).check("k", k)
        rows = self._rows(nodes)
        found = nearest(self.embedding_, rows, k, n_jobs=getattr(self, "n_jobs", 1), **limits)
        return ranking_frame(self.nodes_, rows, *found)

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
