"""The hyper-parameters that training reads, and the parts into which they divide a vector.

One hinge cannot both tell a snapshot's edges from its non-edges, which takes many negatives, and
keep a community together, which those negatives scatter. So the default has a slow part and a fast
part, each with a hinge of its own. See docs/gradients/bidne.md, "Two parts of a vector".
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tne_numba.engine.rows import padded

SLOW_MARGIN = 16.0  # the slow part's margin, as a multiple of γ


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
    def n_slow(self) -> int:
        """The slow part's dimensions, which come first. The published model has none."""
        return int(self.n_components * self.slow_share + 1e-9)

    @property
    def widths(self) -> list[int]:
        """Each part's dimensions."""
        slow = self.n_slow
        return [slow, self.n_components - slow] if slow else [self.n_components]

    @property
    def scale(self) -> float:
        """The first part's margin over γ. The growth law divides that part's distances by it."""
        return SLOW_MARGIN if self.n_slow else 1.0

    def split(self, vectors: np.ndarray) -> list[np.ndarray]:
        """Vectors as a padded matrix for each part."""
        return [padded(part) for part in np.hsplit(vectors, self.widths[:-1])]

    def join(self, parts: list[np.ndarray], n_rows: int) -> np.ndarray:
        """The reverse of `split`, for the first rows."""
        return np.hstack([u[:n_rows, :width] for u, width in zip(parts, self.widths, strict=True)])
