"""What a fitted MTNE says of links: `score_links`, and the ranking behind `recommend`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.capabilities import FiltersByTime
from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.recommender import Ids, Ranker, Request
from tne_numba.graph.events import Events
from tne_numba.io.model_file import Saved
from tne_numba.mtne.intensity import PRIOR_WEIGHTS, Intensity
from tne_numba.mtne.intensity_weights import learn_weights

_DISTANCE_ALONE = -np.array([name == "distance" for name in PRIOR_WEIGHTS], dtype=np.float64)
_MAX_WEIGHT = 1e6  # in a file; keeps scores finite


class IntensityModel(EmbeddingModel, FiltersByTime):
    """MTNE's base class. The intensity is prepared at the first question, so fits pay nothing."""

    max_triads: int
    triad_term: str
    # Both hold until a fit or an update replaces `embedding_`.
    _cached: Intensity | None = None
    _weights_for: np.ndarray | None = None

    @property
    def type_weights_(self) -> pd.Series:
        raise NotImplementedError

    def score_links(self, sources: Ids, targets: Ids, times: Any = None) -> np.ndarray:
        """The log-intensity of each (source, target, time), from events strictly before that time.

        Higher is likelier. A single id or time serves all pairs, and an id that was never seen is
        a node with no history. Without times these are the scores that `recommend` ranks by. With
        the published triad term, as in `paper()`, the score is −distance².
        """
        return self._intensity().score_links(sources, targets, times)

    @property
    def intensity_weights_(self) -> pd.Series:
        """The weight of each feature in the log-intensity."""
        check_is_fitted(self)
        names = pd.Index(list(PRIOR_WEIGHTS), name="feature")
        return pd.Series(self._weights(), index=names, name="weight", copy=True)

    def _ranker(self, request: Request) -> Ranker:
        if self.triad_term == "published":
            return super()._ranker(request)
        return self._intensity()._ranker(request)

    def _partners(self, rows: np.ndarray) -> sparse.csr_array:
        """From the intensity's index, which spares a pass over all events at each question."""
        if self.triad_term == "published":
            return super()._partners(rows)
        return self._intensity()._partners(rows)

    def _intensity(self) -> Intensity:
        check_is_fitted(self)
        if self._cached is None or self._cached.vectors is not self.embedding_:
            self._cached = self._with_weights(self._weights())
        self._cached.n_jobs = self.n_jobs
        return self._cached

    def _weights(self) -> np.ndarray:
        if self.triad_term == "published":
            return _DISTANCE_ALONE
        if self._weights_for is not self.embedding_:
            self._learned_weights = learn_weights(self.events_, self._refit)
            self._weights_for = self.embedding_
        return self._learned_weights

    def _refit(self, events: Events) -> Intensity:
        """A fixed seed makes the weights the same whenever they are learned."""
        earlier = clone(self).set_params(random_state=0, verbose=False).fit(events)
        return earlier._with_weights(_DISTANCE_ALONE)

    def _with_weights(self, weights: np.ndarray) -> Intensity:
        with_motifs = self.max_triads and self.triad_term != "published"
        types = self.type_weights_.to_numpy() if with_motifs else None
        return Intensity(self.embedding_, types, weights, self.n_jobs).fit(self.events_)

    def _state(self) -> dict[str, Any]:
        learned = self._weights_for is self.embedding_
        return super()._state() | ({"intensity_weights": self._learned_weights} if learned else {})

    def _restore(self, saved: Saved) -> None:
        super()._restore(saved)
        if "intensity_weights" in saved:
            weights = saved.array("intensity_weights", np.float64, (len(PRIOR_WEIGHTS),))
            saved.require(np.abs(weights).max() < _MAX_WEIGHT, "intensity_weights")
            self._learned_weights, self._weights_for = weights, self.embedding_
