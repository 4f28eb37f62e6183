"""The MLPs' inputs: a pair's features, and how long the whole network has been silent."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tne_numba.forecast.features import N_FEATURES, Reach, features
from tne_numba.store.index import MET, SENT, EventIndex
from tne_numba.store.timelines import after

SILENCE = N_FEATURES  # the last column; in looking ahead, it marks the target `ANYONE` instead
ANYONE = -3  # a target that stands for all: its first event from x is x's first to any node
N_INPUTS = N_FEATURES + 1
# For a network of one side, and for a bipartite one, which has no triads and needs wider paths.
# Of the next event, walks tell nothing more, and nor do paths beside triads.
_NEXT_EVENT = Reach(0, 16, 0), Reach(16, 0, 0)
_AHEAD = Reach(32, 64, 16), Reach(64, 0, 32)


@dataclass(frozen=True)
class Inputs:
    """Describes pairs of rows. A negative row is a node with no history.

    Attributes:
        index: The events.
        is_target: The sides of an undirected bipartite network; else None.
        bipartite: Whether the network had two sides in training, and so had no triads.
        step: The usual gap between two distinct times.
        patience: A gap that few exceed.
        period: About the length of the training period.
    """

    index: EventIndex
    is_target: np.ndarray | None
    bipartite: bool
    step: float
    patience: float
    period: float

    def next_event(
        self,
        source: np.ndarray,
        target: np.ndarray,
        time: np.ndarray,
        cutoff: np.ndarray | None = None,
    ) -> np.ndarray:
        """A row for each pair at its time, from the events before `cutoff`, or before that time.

        After a silence longer than `patience`, all ages would lie beyond those seen in training.
        The features are then taken from the start of the silence, and its length is an input.
        """
        times, cutoff = self.index.times, time if cutoff is None else cutoff
        n_before = np.searchsorted(times, cutoff)
        last = times[np.maximum(n_before - 1, 0)]
        silence = np.subtract(time, last, dtype=np.float64)
        stale = (silence > self.patience) & (n_before > 0)
        start = np.minimum(after(last, self.step), cutoff)
        reach = _NEXT_EVENT[self.bipartite]
        rows = self._rows(source, target, np.where(stale, start, cutoff), reach)
        rows[stale, SILENCE] = np.log1p(1 / (1 / silence[stale] + 1 / self.period) / self.patience)
        return rows

    def ahead(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        """A row for each pair, to look ahead from its time."""
        rows = self._rows(source, np.maximum(target, -2), time, _AHEAD[self.bipartite])
        rows[target == ANYONE, SILENCE] = 3
        return rows

    def _rows(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray, reach: Reach
    ) -> np.ndarray:
        x, y = source.astype(np.int32), target.astype(np.int32)
        rows = np.empty((len(x), N_INPUTS), np.float32)
        if self.index.directed or not (flipped := self._flipped(x, y, time)).any():
            return features(self.index, x, y, time, reach, rows)
        x, y = np.where(flipped, (y, x), (x, y))
        order = np.argsort(flipped, kind="stable")  # keeps the rows of one source together
        features(self.index, x[order], y[order], time[order], reach, rows)
        return rows[np.argsort(order)]

    def _flipped(self, x: np.ndarray, y: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Which undirected pairs are described as (y, x), so that both orders get one score.

        The source comes first in a bipartite network, and else the end with fewer partners.
        """
        if self.is_target is not None:
            x_side, y_side = (np.where(n < 0, 0.5, self.is_target[n.clip(0)]) for n in (x, y))
            return np.where(x_side == y_side, x > y, x_side > y_side)
        keys = []
        for nodes in (x, y):
            first, last = self.index.node_entries(nodes, MET, time)
            start, stop = self.index.node_entries(nodes, SENT, time)
            latest = self.index.timelines.time.take(stop - 1, mode="clip")
            keys.append((nodes, np.where(stop > start, latest, 0), stop - start, last - first))
        flipped = np.zeros(len(x), bool)
        for x_key, y_key in zip(*keys, strict=True):  # each key overrules those before it
            flipped = np.where(x_key == y_key, flipped, x_key > y_key)
        return flipped
