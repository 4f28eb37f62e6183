"""The one suite that every estimator passes."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import tne_numba as tne
from tests.base.models import EMBEDDERS, NAMES, UPDATABLE, answers, make, network
from tne_numba.errors import InputError, TrainingError

every_model = pytest.mark.parametrize("name", NAMES)
every_embedder = pytest.mark.parametrize("name", EMBEDDERS)


@cache
def fitted(name):
    return make(name).fit(network())


@every_model
def test_same_bytes_at_any_thread_count(name):
    for n_jobs in (2, 4):
        assert answers(make(name, n_jobs=n_jobs).fit(network())) == answers(fitted(name))


def test_same_bytes_in_another_process():
    code = (
        "from tests.base.models import *\n"
        "for name in NAMES: print(answers(make(name, n_jobs=2).fit(network())))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "12345", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split() == [answers(fitted(name)) for name in NAMES]


def test_same_bytes_from_several_python_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(lambda name: answers(make(name, n_jobs=2).fit(network())), NAMES))
    assert got == [answers(fitted(name)) for name in NAMES]


@every_model
def test_row_order_time_unit_and_origin_change_nothing(name):
    other = network().sample(frac=1, random_state=0)
    other["time"] = other["time"] * 1000 + 1_700_000_000_000
    before = other.copy()
    assert answers(make(name).fit(other)) == answers(fitted(name))
    pd.testing.assert_frame_equal(other, before)


@every_model
def test_the_seed_matters(name):
    assert answers(make(name, random_state=1).fit(network())) != answers(fitted(name))


@every_model
def test_saving_and_pickling_change_nothing(name, tmp_path):
    model = fitted(name)
    model.save(tmp_path / "model.npz")
    for copy in (tne.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert copy.nodes_.tolist() == model.nodes_.tolist()
        assert copy.describe() == model.describe()
        assert answers(copy) == answers(model)


@pytest.mark.parametrize("name", UPDATABLE)
def test_an_update_is_the_same_after_saving(name, tmp_path):
    later = network().assign(time=lambda frame: frame["time"] + frame["time"].max() + 1)[:500]
    later.loc[::7, "target"] = "newcomer"
    fitted(name).save(tmp_path / "model.npz")
    loaded = tne.load(tmp_path / "model.npz").partial_fit(later)
    direct = pickle.loads(pickle.dumps(fitted(name))).partial_fit(later)
    assert loaded.nodes_.tolist() == [*fitted(name).nodes_, "newcomer"]
    assert answers(loaded) == answers(direct) != answers(fitted(name))


@every_model
def test_a_refit_forgets_the_earlier_fit(name):
    assert answers(make(name).fit(network()[:300]).fit(network())) == answers(fitted(name))


@every_model
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_do_not_raise_errors_in_init_or_set_params",
    ],
)
def test_scikit_learn_checks_that_need_no_feature_matrix(name, check):
    getattr(estimator_checks, check)(name, type(make(name))())


@every_model
def test_an_unfitted_model_says_so(name, tmp_path):
    model = clone(fitted(name))
    for use in (lambda: model.recommend(["n1"]), lambda: model.save(tmp_path / "model.npz")):
        with pytest.raises(NotFittedError):
            use()


@every_model
def test_every_bad_parameter_fails_by_name_before_the_data_is_read(name):
    for parameter in make(name).get_params():
        with pytest.raises(InputError, match=parameter):
            make(name, **{parameter: object()}).fit("not events")


@every_model
def test_a_huge_rate_never_gives_nan_and_never_spoils_a_fitted_model(name):
    if "learning_rate" not in make(name).get_params():
        pytest.skip("has no rate")
    model = pickle.loads(pickle.dumps(fitted(name))).set_params(learning_rate=1e30)
    try:
        model.fit(network())
    except TrainingError:
        assert answers(model) == answers(fitted(name))
    else:
        assert np.isfinite(model.recommend(k=3)["score"]).all()


@every_model
def test_a_job_too_large_is_refused_with_the_estimate(name, monkeypatch):
    monkeypatch.setattr("tne_numba.engine.memory.memory_limit", lambda: 1000)
    with pytest.raises(InputError, match="GB of memory"):
        make(name).fit(tne.as_events(network()))


@every_model
def test_new_partners_were_never_linked(name):
    table = fitted(name).recommend(["n3", "n5"], k=4, new_only=True)
    assert table.columns.tolist() == ["node", "rank", "candidate", "score"]
    assert table["rank"].tolist() == [1, 2, 3, 4] * 2
    linked = {frozenset(pair) for pair in network()[["source", "target"]].to_numpy()}
    for node, candidate in table[["node", "candidate"]].to_numpy():
        assert node != candidate
        assert frozenset((node, candidate)) not in linked


@every_embedder
def test_ids_travel_with_vectors(name):
    model = fitted(name)
    assert set(model.nodes_) == set(network()["source"]) | set(network()["target"])
    assert model.embedding_.dtype == np.float32
    assert model.embedding_.shape == (len(model.nodes_), model.n_components)
    assert (model.transform(model.nodes_[[5, 2]]) == model.embedding_[[5, 2]]).all()
    with pytest.raises(KeyError, match="nobody"):
        model.transform(["n1", "nobody"])


@every_embedder
def test_self_loops_are_ignored(name):
    loops = pd.DataFrame({"source": ["n1", "alone"], "target": ["n1", "alone"], "time": [-5, 9]})
    model = make(name).fit(pd.concat([loops, network()]))
    assert answers(model) == answers(fitted(name))
    assert "alone" not in model.nodes_
