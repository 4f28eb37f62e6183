"""A scikit-learn transformer from node ids to their vectors."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.params import one_of
from tne_numba.errors import InputError


class NodeVectors(TransformerMixin, BaseEstimator):
    """Looks ids up in a fitted embedding model, as the first step of a `Pipeline`.

    X is a list or a column of ids. With several columns, their vectors stand side by side.
    Fitting learns nothing, and cloning keeps the fitted model, so cross-validation works.

    Args:
        model: A fitted embedding model.
        unknown: "error", or "zeros" to give ids that the model has not seen a zero vector.

    Examples:
        >>> import tne_numba as tne
        >>> from sklearn.linear_model import LogisticRegression
        >>> from sklearn.pipeline import make_pipeline
        >>> data = tne.datasets.make_network(n_nodes=60, n_events=2000, n_communities=3)
        >>> model = tne.MTNE(n_epochs=20).fit(data.events)
        >>> pipeline = make_pipeline(tne.NodeVectors(model), LogisticRegression())
        >>> ids = data.labels.index
        >>> pipeline.fit(ids, data.labels).score(ids, data.labels) > 0.9
        True
    """

    def __init__(self, model: EmbeddingModel, unknown: str = "error") -> None:
        self.model = model
        self.unknown = unknown

    def fit(self, X: Any, y: Any = None) -> NodeVectors:
        """Check the model, and note the columns of X."""
        one_of("error", "zeros").check("unknown", self.unknown)
        if not isinstance(self.model, EmbeddingModel):
            raise InputError(f"model must be a fitted embedding model, not {self.model!r:.80}")
        check_is_fitted(self.model)
        validate_data(self, _table(X), skip_check_array=True)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A row of vectors for each row of ids. The columns must be those given to `fit`."""
        table = validate_data(self, _table(X), reset=False, skip_check_array=True)
        return np.hstack([self._look_up(ids) for _, ids in table.items()])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """dim_0, dim_1, …, after the column's name if there are several."""
        check_is_fitted(self)
        if input_features is not None or "feature_names_in_" in vars(self):
            names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        else:
            names = range(self.n_features_in_)
        prefixes = [f"{name}_" for name in names] if len(names) > 1 else [""]
        dims = range(self.model.embedding_.shape[1])
        return np.array([f"{prefix}dim_{i}" for prefix in prefixes for i in dims], dtype=object)

    def _look_up(self, ids: pd.Series) -> np.ndarray:
        if self.unknown == "error":
            return self.model.transform(ids)
        rows = self.model.events_.index.find(ids)
        return np.where(rows[:, None] >= 0, self.model.embedding_[rows], np.float32(0))

    def __sklearn_clone__(self) -> NodeVectors:
        return NodeVectors(self.model, self.unknown)


def _table(X: Any) -> pd.DataFrame:
    """The ids as columns. A Series is a plain list of ids, whatever its name."""
    return X.to_frame(0) if isinstance(X, pd.Series) else pd.DataFrame(X)
