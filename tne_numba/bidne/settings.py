"""The hyper-parameters that training reads."""

from __future__ import annotations

from typing import Any, NamedTuple

from tne_numba.bidne.layout import Layout


class Settings(NamedTuple):
    """`BiDNE`'s parameters of the same names, as they were when fitting began."""

    n_components: int
    n_epochs: int | str
    n_negatives: int
    learning_rate: float
    batch_size: int
    alpha: float
    gamma: float
    beta_triad: float
    beta_growth: float
    causal: bool
    slow_share: float
    fade: float
    smoothness: float
    growth_loss: str

    @classmethod
    def of(cls, model: Any) -> Settings:
        return cls(*(getattr(model, name) for name in cls._fields))

    @property
    def layout(self) -> Layout:
        return Layout(self.n_components, self.slow_share)
