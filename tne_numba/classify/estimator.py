"""The NodeClassifier estimator."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import f1_score
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.params import SHARED_RULES
from tne_numba.classify.evidence import PRIOR_WEIGHTS, Evidence
from tne_numba.classify.labels import id_column, known_labels
from tne_numba.classify.stacking import stack
from tne_numba.engine.memory import ensure_memory
from tne_numba.errors import InputError

log = logging.getLogger("tne_numba")
_TEMPERING = 5  # labels; with so few the fixed weights decide, untested, so confidence is halved


class NodeClassifier(ClassifierMixin, BaseEstimator):
    """Predicts nodes' labels from a fitted model's vectors and the known labels around them.

    X is a list or a column of ids. Cross-validation on the known labels weighs each kind of
    evidence. Cloning keeps the fitted model. See docs/classify.md.

    Args:
        model: A fitted embedding model. A snapshot model gives its last vectors.
        random_state: The seed of the folds.

    Attributes:
        classes_: The labels, sorted, in the order of `predict_proba`'s columns.
        n_known_: How many nodes have a label.
        cv_score_: The cross-validated macro-F1 on the known labels; NaN if no class has two.
        cv_accuracy_: The cross-validated accuracy, likewise.
        weights_: The weight of each kind of evidence, by name.

    Examples:
        >>> import tne_numba as tne
        >>> data = tne.datasets.make_network(n_nodes=60, n_events=2000, n_communities=3)
        >>> model = tne.MTNE(n_epochs=20).fit(data.events)
        >>> known, rest = data.labels.iloc[::2], data.labels.iloc[1::2]
        >>> NodeClassifier(model).fit(known.index, known).score(rest.index, rest) > 0.9
        True
    """

    def __init__(self, model: EmbeddingModel, *, random_state: int | None = 0) -> None:
        self.model = model
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> NodeClassifier:
        """Learn from the labels `y` of the ids `X`. Missing labels and unknown ids are left out."""
        if not isinstance(self.model, EmbeddingModel):
            raise InputError(f"model must be a fitted embedding model, not {self.model!r:.80}")
        check_is_fitted(self.model)
        SHARED_RULES["random_state"].check("random_state", self.random_state)
        events = self.model.events_
        known, classes, names, n_absent = known_labels(events.index, X, y)
        if n_absent:
            log.warning("labels left out, as their ids are not in the network: %d", n_absent)
        cells = len(names) * (events.n_nodes + 5 * min(len(known), 10_000))
        ensure_memory(
            48 * cells, f"classifying {events.n_nodes:,} nodes into {len(names):,} classes"
        )
        with threadpool_limits(1):  # threaded BLAS would round differently at each thread count
            evidence = Evidence(events, self.model.embedding_, len(names))
            weights, truth, guess = stack(evidence, known, classes, self.random_state)
            logits = np.tile(evidence.log_prior(classes), (events.n_nodes, 1))
            features = evidence.features(known, classes, np.arange(events.n_nodes))
            for weight, feature in zip(weights.tolist(), features, strict=True):
                logits += weight * feature
        logits *= len(known) / (len(known) + _TEMPERING)
        if unreached := int(np.sum(~evidence.reached(known))):
            log.info("nodes with no path to a known label, judged by activity alone: %d", unreached)
        self.classes_, self._logits, self._missing = names, logits, _missing(self.model, known)
        self._nodes, self._index = events.nodes, events.index  # the model may be updated later
        self.n_known_ = len(known)
        self.weights_ = pd.Series(weights, index=list(PRIOR_WEIGHTS), name="weight")
        self.cv_score_ = float(f1_score(truth, guess, average="macro")) if len(truth) else np.nan
        self.cv_accuracy_ = float(np.mean(truth == guess)) if len(truth) else np.nan
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each id's probability of each of `classes_`. An unknown id raises, naming it."""
        check_is_fitted(self)
        return self._probabilities(self._index.rows(id_column(X)))

    def predict(self, X: Any) -> np.ndarray:
        """Each id's likeliest label."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def to_frame(self) -> pd.DataFrame:
        """What `tne classify` writes: node, label and probability of each node without a label.

        A side of a bipartite network on which no label is known is left out.
        """
        check_is_fitted(self)
        rows = self._missing
        chances = self._probabilities(rows)
        return pd.DataFrame(
            {
                "node": self._nodes[rows],
                "label": self.classes_[chances.argmax(axis=1)],
                "probability": chances.max(axis=1).astype(np.float32),
            }
        )

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return softmax(self._logits[rows].astype(np.float64), axis=1)

    def __sklearn_clone__(self) -> NodeClassifier:
        return type(self)(**self.get_params(deep=False))


def _missing(model: EmbeddingModel, known: np.ndarray) -> np.ndarray:
    """The rows without a label, on the sides that have labels."""
    sides = model._sides()
    wanted = np.ones(len(model.nodes_), bool) if sides is None else np.isin(sides, sides[known])
    wanted[known] = False
    return np.flatnonzero(wanted)
