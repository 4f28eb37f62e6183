"""Moves of single nodes and change points of the network, by a permutation test on `scan`."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from tne_numba.changes.partners import list_partners, main_communities, partner_vectors
from tne_numba.changes.scan import DECAY, scan
from tne_numba.graph.snapshots import Snapshots

PERMUTATIONS = (2, 20)  # in a large and a small network
_PERMUTED_ENTRIES = 1_000_000  # between those, as many as come to this
PEAK_RADIUS = 3  # a node's score is a peak if none of its so many cuts on either side is higher
QUANTILE = 0.95  # of the shuffled peaks, above which a peak counts towards a change point
OVERDISPERSION = 0.15  # the share by which even a large count varies between ordinary snapshots
MIN_Z = 3.0  # of a change point


class Peaks(NamedTuple):
    """The rows of `Partners` at which a node's score is positive and higher than nearby."""

    row: np.ndarray
    score: np.ndarray


class ChangeDetection:
    """The evidence of change in the snapshots that `labels`, their communities, cover."""

    def __init__(self, graphs: Snapshots, labels: list[np.ndarray]) -> None:
        self.graphs, self.count = graphs, len(labels)
        self.partners = list_partners(graphs, labels)
        self.vectors = partner_vectors(self.partners)
        self.score = scan(self.partners, self.vectors)

    def node_scores(self, after: int) -> np.ndarray:
        """Each node's highest score at a snapshot later than `after`, and at least 0."""
        best, later = np.zeros(len(self.vectors)), self.partners.snapshot > after
        np.maximum.at(best, self.partners.node[later], self.score[later])
        return best

    def moves(self, k: int | None = None) -> pd.DataFrame:
        """Each node's best cut: the top k, or those beyond chance that change its community."""
        floor = -np.inf if k else max(peaks.score.max(initial=0) for peaks in self._null)
        rows = np.flatnonzero(self.score > floor)
        rows = rows[np.argsort(-self.score[rows], kind="stable")]
        rows = rows[np.sort(np.unique(self.partners.node[rows], return_index=True)[1])][:k]
        origin, destination = main_communities(self.partners, rows, DECAY)
        table = self._dated(self.partners.snapshot[rows])
        table.insert(0, "node", self.graphs.events.nodes[self.partners.node[rows]])
        table = table.assign(from_community=origin, to_community=destination)
        table["score"] = self.score[rows]
        return table if k else table[origin != destination].reset_index(drop=True)

    def change_points(self, k: int | None = None) -> pd.DataFrame:
        """The k snapshots with the highest z, or each that leads a run of z beyond chance."""
        z = self._z_scores()
        if k is None:
            run = (z < MIN_Z / 2).cumsum()
            z = z[z.groupby(run).idxmax()]
            z = z[z > max(MIN_Z, np.sqrt(2 * np.log(self.count)))]  # the more tests, the higher
        z = z.sort_values(ascending=False, kind="stable").iloc[:k]
        return self._dated(z.index.to_numpy()).assign(score=z.to_numpy())

    def _z_scores(self) -> pd.Series:
        """By how many standard errors each snapshot has more high peaks than is usual."""
        used = np.unique(self.partners.snapshot)[1:]
        level = np.quantile(np.append(np.concatenate([p.score for p in self._null]), 0), QUANTILE)
        count = self._count(self._peaks(self.score), level)[used]
        expected = np.mean([self._count(peaks, level)[used] for peaks in self._null], axis=0)
        if len(used) >= 3:  # most networks change a little all the time
            typical = np.median((count + 1) / (expected + 1))
            expected = max(typical, 1) * (expected + 1) - 1
        z = 2 * (np.sqrt(count + 3 / 8) - np.sqrt(expected + 3 / 8))  # Anscombe's, for a count
        return pd.Series(z / np.sqrt(1 + OVERDISPERSION**2 * expected), used)

    @cached_property
    def _null(self) -> list[Peaks]:
        """The peaks after each of several shuffles of every node's partners over time."""
        count = np.clip(_PERMUTED_ENTRIES // (len(self.partners.partner) + 1), *PERMUTATIONS)
        return [self._peaks(scan(self.partners, self.vectors, seed)) for seed in range(count)]

    def _peaks(self, score: np.ndarray) -> Peaks:
        place = np.arange(len(score)) + PEAK_RADIUS * self.partners.node.astype(np.int64)
        spaced = np.zeros(place.max(initial=0) + 1)  # no window holds two nodes
        spaced[place] = score
        highest = maximum_filter1d(spaced, 2 * PEAK_RADIUS + 1)[place]
        rows = np.flatnonzero((score > 0) & (score == highest))
        return Peaks(rows, score[rows])

    def _count(self, peaks: Peaks, level: float) -> np.ndarray:
        """The peaks above `level` at each snapshot.

        A peak counts at every snapshot since the node was last active: any may be the date.
        """
        rows, size = peaks.row[peaks.score > level], self.count + 1
        since, until = self.partners.snapshot[rows - 1] + 1, self.partners.snapshot[rows] + 1
        return np.cumsum(np.bincount(since, minlength=size) - np.bincount(until, minlength=size))

    def _dated(self, snapshots: np.ndarray) -> pd.DataFrame:
        time = self.graphs.events.clock.show(self.graphs.bounds[snapshots, 0])
        return pd.DataFrame({"snapshot": snapshots.astype(np.int64), "time": time})
