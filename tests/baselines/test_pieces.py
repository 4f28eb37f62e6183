"""Walks, draws and matrix powers, against their exact values."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from tne_numba.baselines import GraRep
from tne_numba.baselines.grarep import transition_powers
from tne_numba.baselines.sampling import SystematicSampler
from tne_numba.baselines.walks import Walker, window_pairs
from tne_numba.engine.workers import Workers


def weights(n=7, seed=3):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.uniform(0.5, 3, (n, n)) * (rng.random((n, n)) < 0.4), 1)
    upper[np.arange(n - 1), np.arange(1, n)] += 1
    return (upper + upper.T).astype(np.float32)


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.15, 4), (4, 0.25), (0.25, 0.5), (2, 2)])
def test_walks_take_each_step_as_often_as_node2vec_says(p, q):
    w = weights()
    walks = Walker(sparse.csr_array(w), 100_000, p, q).walks(0, Workers())
    assert walks[:, 0].tolist() == list(range(len(w)))
    seen = np.zeros((len(w),) * 3)
    np.add.at(seen, (walks[:, :-2], walks[:, 1:-1], walks[:, 2:]), 1)
    for last, here in zip(*np.nonzero(w), strict=True):
        bias = np.where(w[last] > 0, 1, 1 / q)
        bias[last] = 1 / p
        odds, counts = w[here] * bias, seen[last, here]
        assert not counts[odds == 0].any()
        assert counts / counts.sum() == pytest.approx(odds / odds.sum(), abs=0.02)


def test_window_pairs_have_the_odds_of_word2vec():
    length, window = 6, 3
    walks = np.tile(np.arange(length, dtype=np.int32), (20_000, 1))
    seen = np.zeros((length, length))
    np.add.at(seen, window_pairs(walks, window, 0), 1)
    gap = np.arange(length) - np.arange(length)[:, None]
    odds = np.maximum(window - gap + 1, 0) * (gap > 0)
    assert seen / seen.sum() == pytest.approx(odds / odds.sum(), abs=0.004)


def test_the_wheel_follows_the_weights():
    assert SystematicSampler(np.ones(50), 100).draw(1).tolist() == list(range(50))
    sampler = SystematicSampler(np.array([1, 2, 3, 10, 4]), 3)
    seen = np.bincount(np.concatenate([sampler.draw(seed) for seed in range(2000)]))
    assert (sampler.size, sampler.n_draws) == (3, 2)
    assert seen / seen.sum() == pytest.approx([0.05, 0.1, 0.15, 0.5, 0.2], abs=0.015)


@pytest.mark.parametrize("keep", [1, 4, 30])
def test_powers_keep_each_rows_largest_entries(keep):
    def pruned(matrix):
        return matrix * (matrix >= np.sort(matrix, axis=1)[:, [-keep]])

    w = weights(30)
    step = expected = pruned(w / w.sum(axis=1, keepdims=True))
    for power, _ in zip(
        transition_powers(sparse.csr_array(w), keep, Workers()), "123", strict=False
    ):
        assert power.toarray() == pytest.approx(expected, abs=1e-6)
        expected = pruned(expected @ step)


def test_powers_of_a_star_stay_sparse():
    star = sparse.lil_array((500, 500), dtype=np.float32)
    star[0, 1:] = star[1:, 0] = 1
    for power, _ in zip(transition_powers(star.tocsr(), 10, Workers()), "123", strict=False):
        assert set(np.diff(power.indptr)) == {1, 10}


def test_unpruned_grarep_is_the_papers_factorisation():
    w = weights(12)
    i, j = np.nonzero(np.triu(w))
    frame = pd.DataFrame({"source": i, "target": j, "time": 0, "weight": w[i, j]})
    found = GraRep(6, n_steps=2, n_negatives=1).fit(frame).transform(range(12))
    for k, part in enumerate(np.hsplit(found, 2), 1):
        power = np.linalg.matrix_power(w / w.sum(axis=1, keepdims=True), k)
        left, values, _ = np.linalg.svd(np.log(np.maximum(power / power.sum(axis=0) * 12, 1)))
        assert pdist(part, "cosine") == pytest.approx(
            pdist(left[:, :3] * np.sqrt(values[:3]), "cosine"), abs=1e-3
        )
