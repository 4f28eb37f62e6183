"""Metrics of link scores and of probabilities."""

from __future__ import annotations

import numpy as np

from tne_numba.errors import InputError


def average_precision(positive: np.ndarray, negative: np.ndarray) -> float:
    """The mean, over positives, of the share of positives among all that score as high.

    It equals scikit-learn's `average_precision_score`, which refuses infinite scores.
    """
    _refuse_nan(positive, negative)
    hits, misses = (len(s) - np.searchsorted(np.sort(s), positive) for s in (positive, negative))
    return float(np.mean(hits / (hits + misses)))


def reciprocal_ranks(
    positive: np.ndarray, negatives: np.ndarray, counted: np.ndarray | bool = True
) -> np.ndarray:
    """1 / rank, where rank = 1 + higher + ties / 2 among the `counted` of a row of `negatives`."""
    _refuse_nan(positive, negatives)
    own = np.asarray(positive)[:, None]
    higher, ties = (((found & counted).sum(1)) for found in (negatives > own, negatives == own))
    return 1 / (1 + higher + ties / 2)


def mean_reciprocal_rank(positive: np.ndarray, negatives: np.ndarray) -> float:
    """The mean of 1 / rank, where rank = 1 + higher + ties / 2 among a row of `negatives`."""
    return float(reciprocal_ranks(positive, negatives).mean())


def calibration_curve(predicted: np.ndarray, happened: np.ndarray) -> np.ndarray:
    """A row for each decile of the predictions: their mean, and the share that happened."""
    _refuse_nan(predicted)
    deciles = np.array_split(np.argsort(predicted, kind="stable"), 10)
    return np.array([(predicted[rows].mean(), happened[rows].mean()) for rows in deciles])


def _refuse_nan(*scores: np.ndarray) -> None:
    if any(np.isnan(values).any() for values in scores):
        raise InputError("a score is NaN, so the scores cannot be ranked")
