"""Stacking: the weights of the evidence are learned on nodes whose own label was hidden from it."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from tne_numba.classify.evidence import PRIOR_WEIGHTS, Evidence
from tne_numba.engine.conditional_logit import fit_conditional_logit

_FOLDS = 5
_MAX_PER_FOLD = 2000  # ample for so few weights
_PENALTY = 8.0  # towards the prior weights, which is what a few labels rely on


def stack(
    evidence: Evidence, known: np.ndarray, classes: np.ndarray, random_state: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights; and held-out nodes' true classes, with those that the other folds predict."""
    prior = np.array(list(PRIOR_WEIGHTS.values()))
    counts = np.bincount(classes)
    if counts.max() < 2:
        return prior, classes[:0], classes[:0]
    shuffled = check_random_state(random_state).permutation(len(known))
    known, classes = known[shuffled], classes[shuffled]
    all_folds = np.empty(len(known), dtype=np.int64)
    all_folds[np.argsort(classes, kind="stable")] = np.arange(len(known)) % _FOLDS  # stratified

    held, parts = [], []
    for k in np.unique(all_folds):
        hidden = all_folds == k
        held.append(np.flatnonzero(hidden)[:_MAX_PER_FOLD])
        found = evidence.features(known[~hidden], classes[~hidden], known[held[-1]])
        parts.append(np.stack(list(found), axis=-1))
    sample = np.concatenate(held)
    features, truth, fold = np.concatenate(parts), classes[sample], all_folds[sample]
    offset = evidence.log_prior(classes)
    learnable = counts[truth] > 1  # a class's only member cannot be told from the others' labels

    def fit(chosen: np.ndarray, start: np.ndarray) -> np.ndarray:
        return fit_conditional_logit(
            features[chosen], truth[chosen], prior, _PENALTY, offset, start
        )

    weights, guess = fit(learnable, prior), np.empty_like(truth)
    for k in np.unique(fold):
        others = fit(learnable & (fold != k), weights)
        # A class with no member outside the fold must not be found by elimination.
        seen = np.isin(np.arange(len(counts)), classes[all_folds != k])
        logits = np.where(seen, features[fold == k] @ others + offset, -np.inf)
        guess[fold == k] = logits.argmax(axis=1)
    return weights, truth, guess
