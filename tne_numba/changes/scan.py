"""How strongly each node's partners differ before and after each snapshot.

With b and a the weighted means of its partners' vectors before the cut and from it on,

    score = (|b − a|² − s²·q) / (|b|² + |a|² + ε) / q^0.35 · m/(m + 1)     q = 1/n_b + 1/n_a

n is an effective sample size and s² the partners' variance, so s²·q is what sampling alone gives.
The first ratio is the size of the change: about 0 for none and 1 for unrelated partners. The rest
is the weight of evidence; m is the node's number of distinct partners.
"""

from __future__ import annotations

import numpy as np

from tne_numba.changes.partners import Partners
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.random import bits, shuffle

DECAY = 0.9  # a snapshot's weight, relative to the next one nearer the cut
FULL_SNAPSHOT = 4  # one in which a node has fewer partners decays the others less
EVIDENCE_POWER = 0.35
EPSILON = 0.05  # a node that meets everyone has means near 0, whose direction is noise
PRIOR = 4.0  # the variance is shrunk towards 1, as if from so many more partners
_ENTRIES = 200_000  # in one kernel call, so that Ctrl-C is heard


def scan(partners: Partners, vectors: np.ndarray, seed: int = -1) -> np.ndarray:
    """The score of a cut just before each row; −inf for a node's first.

    With a seed from 0, each node's partners are first shuffled over time: the null hypothesis.
    """
    n, longest = len(vectors), np.diff(partners.first_row).max()
    score = np.full(len(partners.node), -np.inf)
    order = np.arange(len(partners.partner))
    before, after = np.empty((2, longest + 1, vectors.shape[1]), dtype=np.float32)
    totals = np.empty((longest + 1, 2)), np.empty((longest + 1, 2))
    starts = np.searchsorted(partners.indptr[partners.first_row], order[::_ENTRIES]).tolist()
    for first, last in zip(starts, [*starts[1:], n], strict=True):
        _scan(partners, vectors, seed, order, before, after, *totals, score, first, last)
    distinct = partners.distinct[partners.node]
    return score * (distinct / (distinct + 1))


@kernel
def _scan(
    partners: Partners,
    vectors: np.ndarray,
    seed: int,
    order: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    before_total: np.ndarray,
    after_total: np.ndarray,
    score: np.ndarray,
    first: int,
    last: int,
) -> None:
    """For a node's t-th row, `before[t]` and `after[t]` become the decayed sums of vectors on
    either side of the cut, and the totals those of the weights and the squared weights."""
    indptr, width = partners.indptr, vectors.shape[1]
    for i in range(first, last):
        row, count = partners.first_row[i], partners.first_row[i + 1] - partners.first_row[i]
        if count < 2:
            continue
        if seed >= 0:
            shuffle(order, indptr[row], indptr[row + count], bits(seed, i))
        for t in range(count + 1):  # each row's own sums; the extra one stays 0
            for d in range(width):
                after[t, d] = before[t, d] = 0
            after_total[t, 0] = after_total[t, 1] = before_total[t, 0] = before_total[t, 1] = 0
            for e in range(indptr[row + t], indptr[row + min(t + 1, count)]):
                j, weight = partners.partner[order[e]], partners.weight[order[e]]
                after_total[t, 0] += weight
                after_total[t, 1] += weight * weight
                for d in range(width):
                    after[t, d] += weight * vectors[j, d]
        for t in range(1, count):
            decay = _decay(indptr[row + t] - indptr[row + t - 1])
            _add(before, before_total, t, after, after_total, t - 1, 1.0)
            _add(before, before_total, t, before, before_total, t - 1, decay)
        for t in range(count - 1, 0, -1):
            decay = _decay(indptr[row + t + 1] - indptr[row + t])
            _add(after, after_total, t, after, after_total, t + 1, decay)
            score[row + t] = _score(before, after, before_total, after_total, t)


@inline
def _decay(n_partners: int) -> float:
    return 1 - (1 - DECAY) * min(n_partners / FULL_SNAPSHOT, 1.0)


@inline
def _add(
    sums: np.ndarray,
    total: np.ndarray,
    t: int,
    other: np.ndarray,
    other_total: np.ndarray,
    u: int,
    factor: float,
) -> None:
    """Add `factor` times row u of the other sums to row t."""
    total[t, 0] += factor * other_total[u, 0]
    total[t, 1] += factor * factor * other_total[u, 1]
    for d in range(sums.shape[1]):
        sums[t, d] += np.float32(factor) * other[u, d]


@inline
def _score(
    before: np.ndarray, after: np.ndarray, before_total: np.ndarray, after_total: np.ndarray, t: int
) -> float:
    bb = aa = ab = np.float32(0)
    for d in range(before.shape[1]):
        bb += before[t, d] * before[t, d]
        aa += after[t, d] * after[t, d]
        ab += after[t, d] * before[t, d]
    w_b, w_a = before_total[t, 0], after_total[t, 0]
    n_b, n_a = w_b * w_b / before_total[t, 1], w_a * w_a / after_total[t, 1]
    b2, a2, q = bb / (w_b * w_b), aa / (w_a * w_a), 1 / n_b + 1 / n_a
    variance = (n_b * (1 - b2) + n_a * (1 - a2) + PRIOR) / (n_b + n_a - 2 + PRIOR)
    squared_distance = b2 + a2 - 2 * ab / (w_b * w_a)
    return (squared_distance - variance * q) / (b2 + a2 + EPSILON) / q**EVIDENCE_POWER
