"""The classifier behind every task: logistic regression on standardised features, five folds."""

from __future__ import annotations

import numpy as np
from threadpoolctl import ThreadpoolController

from tne_numba.errors import InputError
from tne_numba.evaluation.logistic import held_out_guesses

FOLDS = 5
Scores = dict[str, float]
_LIBRARIES = ThreadpoolController()


class TooFewSamplesError(InputError):
    """The network offers too little to score a task on."""


def cross_validate(
    features: np.ndarray, classes: np.ndarray, seed: int, macro: bool = True
) -> Scores:
    """Precision, recall and F1, each the mean of five stratified folds.

    `classes` are 0, 1, 2, … The scores are means over the classes, or with `macro` off those of
    class 1.
    """
    counts = np.bincount(classes)
    if (counts >= FOLDS).sum() < 2:
        raise TooFewSamplesError(f"{FOLDS} folds need two classes of at least {FOLDS} samples")
    fold = _stratified_folds(classes, np.random.default_rng(seed))
    with _LIBRARIES.limit(limits=1):  # threaded BLAS would round differently at each thread count
        guess = held_out_guesses(_standardised(features), classes, fold)
    scores = [_scores(classes[fold == k], guess[fold == k], macro) for k in range(FOLDS)]
    return dict(zip(("precision", "recall", "f1"), np.mean(scores, axis=0).tolist(), strict=True))


def _stratified_folds(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each sample's fold: the classes are shuffled and dealt out like cards."""
    shuffled = rng.permutation(len(classes))
    fold = np.empty(len(classes), dtype=np.int64)
    fold[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % FOLDS
    return fold


def _standardised(features: np.ndarray) -> np.ndarray:
    centred = features - features.mean(axis=0, dtype=np.float64)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    return centred / np.where(spread > 0, spread, 1)


def _scores(truth: np.ndarray, guess: np.ndarray, macro: bool) -> np.ndarray:
    size = max(truth.max(), guess.max(), 1) + 1
    right, real, named = (
        np.bincount(x, minlength=size) for x in (truth[truth == guess], truth, guess)
    )
    by_class = np.array([right, right, 2 * right]) / np.maximum([named, real, named + real], 1)
    return by_class[:, real + named > 0].mean(axis=1) if macro else by_class[:, 1]
