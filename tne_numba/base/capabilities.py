"""Classes by which a model declares what it can do."""

from __future__ import annotations

from typing import Any


class FiltersByTime:
    """A model whose `score_links` reads only the events strictly before each query's time.

    Evaluation may give such a model the whole test period at once. Any other gets only the past.
    """

    def score_links(self, sources: Any, targets: Any, times: Any = None) -> Any:
        raise NotImplementedError


class Published:
    """A model whose defaults depart from its paper, and which `--preset paper` restores."""

    @classmethod
    def paper(cls, **params: Any) -> Any:
        """The published objective and settings; `params` override them."""
        raise NotImplementedError
