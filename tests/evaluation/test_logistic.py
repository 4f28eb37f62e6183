import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from tne_numba.evaluation import classifier
from tne_numba.evaluation.logistic import held_out_guesses


@pytest.mark.parametrize(
    ("n", "width", "n_classes", "signal"),
    [(2000, 16, 2, 0.3), (2000, 16, 2, 5), (1500, 24, 6, 0.4), (75, 64, 4, 0), (200, 64, 2, 0)],
)
def test_guesses_are_those_of_scikit_learn(n, width, n_classes, signal):
    rng = np.random.default_rng(n)
    classes, fold = rng.integers(n_classes, size=n), np.arange(n) % 5
    features = rng.normal(size=(n, width)) + signal * rng.normal(size=(n_classes, width))[classes]
    exact = LogisticRegression(tol=1e-10, max_iter=10_000)
    expected = cross_val_predict(exact, features, classes, cv=PredefinedSplit(fold))
    assert (held_out_guesses(features, classes, fold) != expected).sum() <= 1


@pytest.mark.parametrize(("n_classes", "average"), [(2, "binary"), (2, "macro"), (7, "macro")])
def test_scores_are_those_of_scikit_learn(n_classes, average):
    truth, guess = np.random.default_rng(0).integers(n_classes, size=(2, 15))
    expected = precision_recall_fscore_support(truth, guess, average=average, zero_division=0)
    assert classifier._scores(truth, guess, average == "macro") == pytest.approx(expected[:3])


def test_a_feature_s_unit_and_constant_features_change_nothing():
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=300)
    features = rng.normal(size=(300, 4)) + classes[:, None]
    stretched = np.c_[features * [1e-4, 1, 1e4, 7] + 3, np.ones(300)]
    expected = classifier.cross_validate(features, classes, 0)
    assert classifier.cross_validate(stretched, classes, 0) == pytest.approx(expected)


def test_a_class_of_one_sample_is_never_guessed_from_itself():
    classes = np.r_[np.arange(60) % 2, 2]
    guess = held_out_guesses(np.eye(3)[classes] * 5, classes, np.arange(61) % 5)
    assert (guess[:60] == classes[:60]).all() and guess[60] != 2
