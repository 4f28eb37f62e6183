"""What a model must offer for each task. Estimators from outside the package meet these too."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class Estimator(Protocol):
    """Can be cloned and fitted."""

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...
    def fit(self, events: Any) -> Any: ...


@runtime_checkable
class Embedder(Protocol):
    """Has a vector for each node."""

    def transform(self, nodes: Any) -> Any: ...


@runtime_checkable
class ListsPartners(Protocol):
    """Lists each node's likeliest partners."""

    def recommend(self, nodes: Any, k: int, new_only: bool) -> Any: ...


@runtime_checkable
class LinkScorer(Protocol):
    """Scores pairs at a time, from a history that can grow."""

    def observe(self, events: Any) -> Any: ...
    def score_links(self, sources: Any, targets: Any, times: Any) -> Any: ...


@runtime_checkable
class Incremental(Protocol):
    """Trains on from later events."""

    def partial_fit(self, events: Any) -> Any: ...


@runtime_checkable
class Probabilistic(Protocol):
    """Gives the probability that a pair has an event within a span."""

    def predict_proba(self, sources: Any, targets: Any, within: Any) -> Any: ...
