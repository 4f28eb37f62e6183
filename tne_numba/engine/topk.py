"""Keeping each row's k best candidates as they are scored."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import inline

Ranking = tuple[np.ndarray, np.ndarray]  # int32 candidates, −1 for none, and float32 scores


def empty_ranking(n_rows: int, k: int) -> Ranking:
    """Candidates and scores, to be filled by `offer`."""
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
