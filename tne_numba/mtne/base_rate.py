"""Candidates for `recommend` that random walks miss: those with the highest base rate.

A node may have thousands of others two steps away, which a walk finds about equally likely. The
intensity prefers the near and active ones, and that part of it is cheap to compute.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tne_numba.base.ranking import pair_matrix
from tne_numba.engine.jit import kernel
from tne_numba.engine.neighbours import NeighbourIndex
from tne_numba.engine.rows import distance
from tne_numba.engine.topk import empty_ranking, offer
from tne_numba.engine.workers import Workers
from tne_numba.store.candidates import Pairs
from tne_numba.store.index import MET, EventIndex
from tne_numba.store.timelines import SIZE, START

_WIDTH = 128  # a step takes so many of a node's latest partners
_N_ACTIVE = 2**15


class BaseRate(NamedTuple):
    """The log base rate of y for any x, less a constant: activity[y] − a · d − b · log(1 + d)."""

    vectors: np.ndarray  # padded
    activity: np.ndarray  # float32; −inf for a node that may not be recommended
    a: float  # neither is negative, so activity alone is an upper bound
    b: float


class BaseRateCandidates:
    """Gives each node its best of the nodes two steps away, and of the most active nodes.

    Its old partners are left out. The cost for a node is bounded, whatever the network's size.
    """

    def __init__(self, index: EventIndex, rate: BaseRate) -> None:
        self.index, self.rate = index, rate
        active = np.argsort(-rate.activity, kind="stable")[:_N_ACTIVE]
        self.active = np.sort(active[np.isfinite(rate.activity[active])])
        # With log(1 + d) taken as linear, the best base rate is the least distance, in a space
        # that has one more dimension for a node's lack of activity.
        activity, slope = rate.activity[self.active], max(rate.a + rate.b / 2, 0.01)
        lack = np.sqrt((activity.max() - activity) / np.float32(slope))
        self.nearest = NeighbourIndex(np.column_stack([rate.vectors[self.active], lack]))

    def __call__(self, rows: np.ndarray, count: int) -> Pairs:
        """Up to `count` of each kind for each node: the position in `rows`, and the candidate."""
        best = np.hstack([self._two_steps_away(rows, count), self._among_active(rows, count)])
        owner, place = np.nonzero((best >= 0) & (rows >= 0)[:, None])
        return owner, best[owner, place]

    def _two_steps_away(self, rows: np.ndarray, count: int) -> np.ndarray:
        best, scores = empty_ranking(len(rows), count)
        network = self.index.arrays.node_lines, self.index.timelines.label
        reached = np.empty(_WIDTH * _WIDTH, np.int32)
        with self.index.scratch() as marks:
            _choose(rows.astype(np.int32), *network, self.rate, marks, reached, best, scores)
        return best

    def _among_active(self, rows: np.ndarray, count: int) -> np.ndarray:
        owner, partner = self.index.partners(rows)
        place = np.minimum(self.active.searchsorted(partner), len(self.active) - 1)
        place[self.active[place] != partner] = -1
        old = pair_matrix(owner, place, (len(rows), len(self.active)))
        queries = np.pad(self.rate.vectors[rows], ((0, 0), (0, 1)))
        best = self.nearest.search(queries, count, Workers(), old)[0]
        return np.where(best >= 0, self.active[best], -1)


@kernel
def _choose(
    rows: np.ndarray,
    lines: np.ndarray,
    label: np.ndarray,
    rate: BaseRate,
    marks: np.ndarray,
    reached: np.ndarray,
    best: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Rank the partners of each row's partners. A node is marked once it needs no further look."""
    vectors, activity, a, b = rate
    for i in range(len(rows)):
        x = rows[i]
        if x < 0:
            continue
        first = lines[3 * x + MET, START]
        last = first + lines[3 * x + MET, SIZE]
        marks[x, 0], n_reached = 1, 0
        for entry in range(first, last):
            marks[label[entry], 0] = 1
        for step in range(max(first, last - _WIDTH), last):
            start, size = lines[3 * label[step] + MET, START], lines[3 * label[step] + MET, SIZE]
            for entry in range(start + max(0, size - _WIDTH), start + size):
                y = label[entry]
                if activity[y] > scores[i, -1] and not marks[y, 0]:
                    marks[y, 0], reached[n_reached] = 1, y
                    n_reached += 1
                    d = distance(vectors, x, vectors, y)
                    offer(best, scores, i, y, activity[y] - a * d - b * math.log1p(d))
        for r in range(n_reached):
            marks[reached[r], 0] = 0
        for entry in range(first, last):
            marks[label[entry], 0] = 0
        marks[x, 0] = 0
