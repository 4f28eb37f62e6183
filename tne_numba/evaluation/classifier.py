"""The classifier behind every task: logistic regression on standardised features, five folds."""

from __future__ import annotations

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from tne_numba.errors import InputError

FOLDS = 5
Scores = dict[str, float]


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
    guess = _held_out_guesses(_standardised(features), classes, fold)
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
    spread = centred.std(axis=0)
    return centred / np.where(spread > 0, spread, 1)


def _held_out_guesses(features: np.ndarray, classes: np.ndarray, fold: np.ndarray) -> np.ndarray:
    solver = "newton-cholesky" if classes.max() == 1 else "lbfgs"
    model = LogisticRegression(solver=solver, warm_start=np.bincount(classes).min() > 1)
    guess = np.empty_like(classes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for k in range(FOLDS):
            model.fit(features[fold != k], classes[fold != k])
            guess[fold == k] = model.predict(features[fold == k])
    return guess


def _scores(truth: np.ndarray, guess: np.ndarray, macro: bool) -> np.ndarray:
    size = max(truth.max(), guess.max(), 1) + 1
    right, real, named = (
        np.bincount(x, minlength=size) for x in (truth[truth == guess], truth, guess)
    )
    by_class = np.array([right, right, 2 * right]) / np.maximum([named, real, named + real], 1)
    return by_class[:, real + named > 0].mean(axis=1) if macro else by_class[:, 1]
