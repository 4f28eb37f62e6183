"""The classifier behind every task: logistic regression on standardised features, five folds."""

from __future__ import annotations

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController

from tne_numba.errors import InputError

FOLDS = 5
Scores = dict[str, float]
_LIBRARIES = ThreadpoolController()


class TooFewSamplesError(InputError):
    """The network offers too little to score a task on."""


def cross_validate(
    features: np.ndarray, classes: np.ndarray, seed: int, macro: bool = True
) -> Scores:
    """`class_scores` of the predictions for each of five stratified folds, averaged."""
    if (np.bincount(classes) >= FOLDS).sum() < 2:
        raise TooFewSamplesError(f"{FOLDS} folds need two classes of at least {FOLDS} samples")
    fold, scores = _stratified_folds(classes, np.random.default_rng(seed)), []
    with _LIBRARIES.limit(limits=1):  # threaded BLAS would round differently at each thread count
        for test in fold == np.arange(FOLDS)[:, None]:
            model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
            predicted = model.fit(features[~test], classes[~test]).predict(features[test])
            scores.append(class_scores(classes[test], predicted, macro))
    return {metric: float(np.mean([found[metric] for found in scores])) for metric in scores[0]}


def class_scores(classes: np.ndarray, predicted: np.ndarray, macro: bool) -> Scores:
    """Precision, recall and F1: means over the classes 0, 1, 2, …, or else those of class 1."""
    found = precision_recall_fscore_support(
        classes, predicted, average="macro" if macro else "binary", zero_division=0
    )
    return dict(zip(("precision", "recall", "f1"), map(float, found[:3]), strict=True))


def _stratified_folds(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each sample's fold. Unlike `StratifiedKFold`, it takes rare classes and 64-bit seeds."""
    shuffled = rng.permutation(len(classes))
    fold = np.empty(len(classes), dtype=np.int64)
    fold[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % FOLDS
    return fold
