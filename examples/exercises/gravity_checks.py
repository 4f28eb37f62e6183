"""Marks exercise 6, a gap at a time."""

import tempfile

import numpy as np
from marking import mark, mark_gradients
from scipy.special import log_expit

from tne_numba import datasets, engine, load, registry

_source, _target = np.int32([0, 1, 2]), np.int32([1, 2, 0])
_negatives = np.int32([[2, 3], [-1, 0], [4, 4]])
BATCH = engine.Batch(_source, _source, _target, np.zeros(3, bool), _negatives, 0)
U, B = np.random.default_rng(6).normal(0, 0.6, (5, 3)), np.array([0.4])


def loss(u, b):
    def score(x, y):
        return b[0] - 2 * np.log1p(np.sum((u[x] - u[y]) ** 2))

    total = 0.0
    for x, y, negatives in zip(BATCH.source, BATCH.target, BATCH.negatives, strict=True):
        total -= log_expit(score(x, y)) + sum(log_expit(-score(x, n)) for n in negatives if n >= 0)
    return total


def check_step(step):
    """`step(u, shared, rate)` must follow the gradient of `loss`, and return its value."""

    def followed(u, b, rate=1e-6):
        (u_back, b_back), (u_forth, b_forth) = ((engine.padded(u), b.copy()) for _ in range(2))
        step(u_back, b_back, -rate)
        step(u_forth, b_forth, rate)
        return (u_back - u_forth)[:, :3] / (2 * rate), (b_back - b_forth) / (2 * rate)

    mark_gradients(loss, followed, u=U, b=B)
    value = step(engine.padded(U), B.copy(), 0.0)
    mark({"returns the summed loss": value is not None and bool(np.isclose(value, loss(U, B)))})


def check_estimator(estimator):
    network = datasets.make_network(200, 10_000, 4)
    model = estimator(n_components=10, n_jobs=1)
    try:
        model.fit(network.events)
    except AttributeError as error:
        if "embedding_" not in str(error):
            raise
    mark({f"sets {name}": hasattr(model, name) for name in ("embedding_", "loss_curve_")})
    nearest, team = model.most_similar(k=1), network.labels
    alike = np.mean(team.loc[nearest.node].to_numpy() == team.loc[nearest.candidate].to_numpy())
    threaded = estimator(n_components=10, n_jobs=4).fit(network.events)
    results = {
        "a row of 10 for each node": model.embedding_.shape == (len(model.nodes_), 10),
        "the loss falls": model.loss_curve_[-1] < model.loss_curve_[0],
        f"most nodes are nearest to one of their own community ({alike:.0%})": alike > 0.8,
        "the same bytes on 1 and 4 threads": np.array_equal(model.embedding_, threaded.embedding_),
    }
    mark({name: bool(result) for name, result in results.items()})


def check_saving(estimator):
    mark({"is registered as gravity": registry.MODELS.get("gravity") is estimator})
    model = estimator(n_epochs=2).fit(datasets.make_network(50, 1000, 2).events)
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/gravity.npz")
        loaded = load(f"{folder}/gravity.npz")
    mark({"saves and loads": np.array_equal(loaded.embedding_, model.embedding_)})


def check(kernel, objective, estimator):
    print("1. The kernel")
    check_step(lambda u, shared, rate: kernel(BATCH, u, shared, rate))
    print("2. The objective")
    shared = objective(engine.padded(U)).shared
    mark({"shared is one float64": getattr(shared, "shape", ()) == (1,) and shared.dtype == float})
    check_step(lambda u, shared, rate: objective(u).step(BATCH, rate, shared))
    print("3. The estimator")
    check_estimator(estimator)
    print("4. The name")
    check_saving(estimator)
