import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score

import tne_numba as tne
from tne_numba.classify.estimator import NodeClassifier
from tne_numba.cli import main
from tne_numba.errors import InputError


@pytest.fixture(scope="module")
def data():
    return tne.datasets.make_network(n_nodes=300, n_events=5000, n_communities=3)


@pytest.fixture(scope="module")
def model(data):
    return tne.MTNE(16, n_epochs=5).fit(data.events)


def held_out_accuracy(model, labels):
    known, rest = labels.iloc[::2], labels.iloc[1::2]
    classifier = NodeClassifier(model).fit(known.index, known)
    return classifier.score(rest.index, rest), classifier


def fitted(source, target, time=None):
    time = np.arange(len(source)) if time is None else time
    return tne.MTNE(8, n_epochs=2).fit(
        pd.DataFrame({"source": source, "target": target, "time": time})
    )


def test_it_is_a_scikit_learn_classifier(data, model):
    ids, labels = data.labels.index.to_frame(), data.labels.map("team {}".format)
    assert cross_val_score(NodeClassifier(model), ids, labels, cv=3).min() > 0.9
    classifier = clone(NodeClassifier(model, random_state=3)).fit(ids, labels)
    assert classifier.model is model and classifier.random_state == 3
    chances = pickle.loads(pickle.dumps(classifier)).predict_proba(ids)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert classifier.classes_.tolist() == sorted(set(labels))
    assert (classifier.classes_[chances.argmax(axis=1)] == classifier.predict(ids)).all()


def test_the_order_and_type_of_ids_change_nothing(data, model):
    known = data.labels.iloc[:100]
    one = NodeClassifier(model).fit(known.index, known).to_frame()
    other = NodeClassifier(model).fit(known.index.astype(str)[::-1], known.tolist()[::-1])
    pd.testing.assert_frame_equal(one, other.to_frame())
    assert set(one["node"]) == set(data.labels.index[100:])


def test_random_labels_get_a_chance_score_and_no_confidence(data, model):
    labels = pd.Series(np.random.default_rng(0).integers(3, size=300), data.labels.index)
    _, classifier = held_out_accuracy(model, labels)
    assert classifier.cv_accuracy_ < 0.45
    assert classifier.to_frame()["probability"].mean() < 0.5


def test_classes_that_link_only_to_other_classes():
    random = np.random.default_rng(0)
    source = random.integers(400, size=1500)
    model = fitted(source, 4 * random.integers(100, size=1500) + (source % 4 ^ 1))
    assert held_out_accuracy(model, pd.Series(model.nodes_ % 4, model.nodes_))[0] > 0.95


def test_labels_that_follow_activity(data, model):
    counts = data.events.to_frame()["source"].value_counts().sort_index()
    assert held_out_accuracy(model, counts > counts.median())[0] > 0.85


def test_labels_that_describe_the_present():
    random = np.random.default_rng(0)
    before, now = random.permutation(300).reshape(3, 100), np.arange(300).reshape(3, 100)
    group, ends = random.integers(3, size=6000), random.integers(100, size=(2, 6000))
    model = fitted(*np.where(np.arange(6000) < 4500, before[group, ends], now[group, ends]))
    assert held_out_accuracy(model, pd.Series(np.arange(300) // 100))[0] > 0.9


def test_one_label_for_each_class_is_enough(data, model):
    known = data.labels.groupby(data.labels).head(1)
    classifier = NodeClassifier(model).fit(known.index, known)
    assert np.isnan(classifier.cv_score_)
    assert classifier.score(data.labels.index, data.labels) > 0.8


def test_a_class_of_one_is_not_found_by_elimination(data, model):
    rank = data.labels.groupby(data.labels).cumcount()
    known = data.labels[rank < np.where(data.labels == data.labels.iloc[0], 1, 5)]
    assert NodeClassifier(model).fit(known.index, known).cv_accuracy_ == pytest.approx(10 / 11)


def test_a_rare_class_stays_a_class_and_spoils_nothing(data, model):
    labels = data.labels.copy()
    labels.iloc[0] = 7
    accuracy, classifier = held_out_accuracy(model, labels)
    assert accuracy > 0.9 and 7 in classifier.classes_


def test_a_component_without_labels_gets_no_confident_answer(data):
    frame = data.events.to_frame()
    copy = frame.assign(source=frame["source"] + 1000, target=frame["target"] + 1000)
    model = tne.MTNE(16, n_epochs=5).fit(pd.concat([frame, copy]))
    table = NodeClassifier(model).fit(data.labels.index, data.labels).to_frame()
    assert len(table) == 300 and table["probability"].max() < 0.6


def test_a_handful_of_random_labels_gives_little_confidence(data, model):
    found = (
        NodeClassifier(model).fit(data.labels.index[start : start + 3], list("aab")).to_frame()
        for start in range(0, 30, 3)
    )
    assert pd.concat(found)["probability"].mean() < 0.8


def test_a_side_without_labels_is_not_listed():
    random = np.random.default_rng(0)
    model = fitted(random.integers(40, size=500), 100 + random.integers(10, size=500))
    users = NodeClassifier(model).fit(range(10), [0, 1] * 5)
    assert sorted(users.to_frame()["node"]) == list(range(10, 40))
    both = NodeClassifier(model).fit([0, 1, 100], [0, 1, 1])
    assert (both.n_known_, len(both.to_frame())) == (3, 47)


def test_missing_labels_and_absent_ids_are_left_out(data, model, caplog):
    ids, labels = [*data.labels.index[:50], "nobody"], [None, *data.labels.iloc[:50]]
    classifier = NodeClassifier(model).fit(ids, labels)
    assert len(classifier.to_frame()) == 251 and "not in the network: 1" in caplog.text
    with pytest.raises(InputError, match="nobody"):
        classifier.predict(["nobody"])


@pytest.mark.parametrize(
    ("ids", "labels", "named"),
    [
        ([1, 2], ["a"], "one label for each"),
        (["x", "y"], ["a", "b"], "same ids"),
        ([1, 2], ["a", "a"], "two classes"),
        ([], [], "two classes"),
        ([1, 2, "2"], ["a", "a", "b"], "'2' has more than one"),
        ([1, 2], [0.5, 0.25], "fractions"),
        (range(300), range(300), "not classes"),
        (np.ones((2, 2)), ["a", "b"], "one column"),
    ],
)
def test_bad_labels_are_refused(model, ids, labels, named):
    with pytest.raises(InputError, match=named):
        NodeClassifier(model).fit(ids, labels)


def test_the_command(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    data.events.to_frame().to_csv("events.csv", index=False)
    data.labels.iloc[:60].rename_axis("node").rename("label").to_csv("labels.csv")
    assert (
        main(
            ["classify", "events.csv", "--labels", "labels.csv", "--epochs", "5", "--save", "m.npz"]
        )
        == 0
    )
    out, err = capsys.readouterr()
    table = pd.read_csv(io.StringIO(out))
    assert list(table) == ["node", "label", "probability"] and len(table) == 240
    assert np.mean(data.labels[table["node"]].to_numpy() == table["label"]) > 0.9
    assert "60 of 300 nodes" in err and "macro-F1" in err
    assert main(["classify", "m.npz", "--labels", "labels.csv"]) == 0
    assert capsys.readouterr().out == out
    for mistake in ("events.csv --model forecaster", "m.npz -o labels.csv", "m.npz events.csv"):
        assert main(f"classify {mistake} --labels labels.csv".split()) == 2


def test_dblp(real_data):
    data = tne.datasets.load("dblp")
    model, labels = tne.MTNE().fit(data.events), data.labels.sample(frac=1, random_state=0)
    for share, target in ((0.8, 0.79), (0.1, 0.68)):
        cut = int(share * len(labels))
        known, rest = labels.iloc[:cut], labels.iloc[cut:]
        classifier = NodeClassifier(model).fit(known.index, known)
        guess = classifier.predict(rest.index)
        score = f1_score(rest, guess, average="macro")
        assert score > target and classifier.cv_score_ == pytest.approx(score, abs=0.03)
        stated = classifier.to_frame()["probability"].mean()
        assert stated == pytest.approx(np.mean(guess == rest), abs=0.03)
