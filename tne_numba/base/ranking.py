"""Each node's best k candidates, without an n × n array."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import distance, dot, padded
from tne_numba.engine.workers import Workers

_TILE = 256  # candidates that stay in cache while a group of nodes is compared with them


def empty_ranking(n_rows: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Candidates (-1 where there is none) and scores, to be filled by `offer`."""
    return np.full((n_rows, k), -1, dtype=np.int32), np.full((n_rows, k), -np.inf, np.float32)


@inline
def offer(best: np.ndarray, scores: np.ndarray, row: int, candidate: int, score: float) -> None:
    """Keep the candidate if it is among the row's best so far. Of equals, the first stays ahead."""
    place = best.shape[1] - 1
    if not np.float32(score) > scores[row, place]:
        return
    while place > 0 and np.float32(score) > scores[row, place - 1]:
        best[row, place], scores[row, place] = best[row, place - 1], scores[row, place - 1]
        place -= 1
    best[row, place], scores[row, place] = candidate, score


def nearest(
    vectors: np.ndarray,
    rows: np.ndarray,
    k: int,
    *,
    exclude: sparse.csr_array | None = None,
    allowed: np.ndarray | None = None,
    inner_product: bool = False,
    n_jobs: int | None = -1,
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows`, the k other rows of highest −‖u − v‖² (or u · v), and those scores.

    `exclude[x]` lists nodes that x is not given; `allowed` masks the candidates of all.
    """
    n = len(vectors)
    exclude = (sparse.csr_array((n, n)) if exclude is None else exclude)[rows].sorted_indices()
    candidates = np.arange(n) if allowed is None else np.flatnonzero(allowed)
    best, scores = empty_ranking(len(rows), max(1, min(k, n)))
    indptr, indices = exclude.indptr.astype(np.int64), exclude.indices.astype(np.int32)
    with Workers(n_jobs) as workers:
        workers.ranges(
            _scan,
            len(rows),
            padded(vectors, np.float32),
            np.array(rows, np.int32),
            candidates.astype(np.int32),
            indptr,
            indices,
            inner_product,
            best,
            scores,
            grain=64,
        )
    return best, scores


@kernel
def _scan(
    start: int,
    stop: int,
    vectors: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
    indptr: np.ndarray,
    excluded: np.ndarray,
    inner_product: bool,
    best: np.ndarray,
    scores: np.ndarray,
) -> None:
    for tile in range(0, len(candidates), _TILE):
        for i in range(start, stop):
            x = rows[i]
            for c in range(tile, min(tile + _TILE, len(candidates))):
                y = candidates[c]
                if inner_product:
                    score = dot(vectors, x, vectors, y)
                else:
                    score = -distance(vectors, x, vectors, y)
                if score > scores[i, -1] and y != x and not _holds(excluded, indptr, i, y):
                    offer(best, scores, i, y, score)


@inline
def _holds(indices: np.ndarray, indptr: np.ndarray, row: int, value: int) -> bool:
    low, high = indptr[row], indptr[row + 1]
    while low < high:
        middle = (low + high) >> 1
        if indices[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low < indptr[row + 1] and indices[low] == value


def ranking_frame(
    nodes: np.ndarray, rows: np.ndarray, best: np.ndarray, scores: np.ndarray
) -> pd.DataFrame:
    """The table node, rank (from 1), candidate, score, in the user's ids."""
    which, place = np.nonzero(best >= 0)
    return pd.DataFrame(
        {
            "node": nodes[rows[which]],
            "rank": place + 1,
            "candidate": nodes[best[which, place]],
            "score": scores[which, place],
        }
    )
