"""Rankings that need no model, by distance or by popularity, and the table of a ranking."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.engine.neighbours import NeighbourIndex
from tne_numba.engine.topk import Ranking, empty_ranking
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events


def nearest(
    vectors: np.ndarray,
    rows: np.ndarray,
    k: int,
    *,
    exclude: sparse.csr_array | None = None,
    allowed: np.ndarray | None = None,
    n_jobs: int | None = -1,
) -> Ranking:
    """For each of `rows`, exactly the k other rows of highest −‖u − v‖², and those scores.

    `exclude[x]` lists nodes that x is not given; `allowed` masks the candidates of all.
    """
    n = len(vectors)
    excluded = pair_matrix(np.arange(len(rows)), rows, (len(rows), n))
    if exclude is not None:
        excluded = (excluded + exclude[rows].astype(bool)).sorted_indices()
    index = NeighbourIndex(vectors, None if allowed is None else np.flatnonzero(allowed))
    with Workers(n_jobs) as workers:
        return index.search(vectors, max(1, min(k, n)), workers, excluded, rows)


def most_popular(
    events: Events, allowed: np.ndarray, excluded: sparse.csr_array, k: int
) -> Ranking:
    """For each row of `excluded`, the allowed nodes with the most distinct partners lately.

    Lately is the last tenth of the events. The score is −1 / (1 + that count).
    """
    recent = slice(-max(len(events) // 10, 1), None)
    linked = pair_matrix(events.source[recent], events.target[recent], (events.n_nodes,) * 2)
    counts = np.diff((linked + linked.T).indptr)
    ranked = np.flatnonzero(allowed)[np.argsort(-counts[allowed], kind="stable")]
    best, scores = empty_ranking(excluded.shape[0], k)
    for i, (start, stop) in enumerate(pairwise(excluded.indptr)):
        top = ranked[: k + stop - start]
        top = top[~np.isin(top, excluded.indices[start:stop])][:k]
        best[i, : len(top)], scores[i, : len(top)] = top, -1 / (1 + counts[top])
    return best, scores


def pair_matrix(row: np.ndarray, column: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """A boolean matrix that is true at these places. Negative ones are left out."""
    kept = (row >= 0) & (column >= 0)
    return sparse.csr_array((np.ones(kept.sum(), bool), (row[kept], column[kept])), shape=shape)


def ranking_table(
    asked: np.ndarray, nodes: np.ndarray, best: np.ndarray, scores: np.ndarray
) -> pd.DataFrame:
    """The table node, rank (from 1), candidate, score, for the ids `asked`."""
    which, place = np.nonzero(best >= 0)
    return pd.DataFrame(
        {
            "node": asked[which],
            "rank": place + 1,
            "candidate": nodes[best[which, place]],
            "score": scores[which, place],
        }
    )
