import numpy as np
import pytest

from tne_numba.evaluation.classifier import cross_validate


def test_a_feature_s_unit_and_constant_features_change_nothing():
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=300)
    features = rng.normal(size=(300, 4)) + classes[:, None]
    stretched = np.c_[features * [1e-4, 1, 1e4, 7] + 3, np.ones(300)]
    assert cross_validate(stretched, classes, 0) == pytest.approx(
        cross_validate(features, classes, 0)
    )


def test_no_sample_is_predicted_by_a_model_that_saw_it():
    classes = np.arange(100) % 2
    assert cross_validate(np.eye(100), classes, 0)["f1"] <= 0.5
