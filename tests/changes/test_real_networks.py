import pandas as pd
import pytest

from benchmarks.changes import agreement, trials


@pytest.mark.parametrize(("name", "target"), [("highschool-2012", 0.9), ("workplace-2013", 0.8)])
def test_communities_are_the_real_groups(real_data, name, target):
    assert agreement(name)[0] >= target


def test_planted_changes_are_found_and_nothing_else(real_data):
    names = ("highschool-2012", "workplace-2013", "enron")
    scores = pd.DataFrame([trials(name, range(3)).mean() for name in names])
    assert scores["right"].mean() >= 0.85
    assert scores["right"].min() >= 0.6
    assert scores["dated"].sum() >= 0.9 * scores["right"].sum()
    assert scores["first"].min() == 1
    assert scores["false moves"].max() <= 0.02
    assert scores["false change points"].max() == 0
