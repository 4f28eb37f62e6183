from itertools import combinations_with_replacement

import numpy as np
import pytest

from tne_numba.engine.schedule import Partition, Schedule, count_parts, round_robin


@pytest.fixture(scope="module")
def schedule():
    random = np.random.default_rng(0)
    source, target = (np.floor(3000 * random.random((2, 100_000)) ** 2)).astype(np.int32)
    return Schedule(source, target, 3000, 5)


def blocks(epoch):
    for block, parts in enumerate(epoch.schedule.blocks):
        yield parts, [epoch.batch(block, *cut) for cut in epoch.batches(block, 1000)]


@pytest.mark.parametrize("n_parts", [1, 4, 8, 32])
def test_every_pair_of_parts_meets_once(n_parts):
    met = sorted(tuple(sorted(pair)) for pair in round_robin(n_parts))
    assert met == list(combinations_with_replacement(range(n_parts), 2))


def test_a_large_network_has_work_for_sixteen_threads():
    n_parts = count_parts(10**6, 10**7)
    rounds = np.reshape(round_robin(n_parts)[n_parts:], (n_parts - 1, -1))
    assert n_parts // 2 >= 16
    assert (np.sort(rounds) == np.arange(n_parts)).all()


def test_an_epoch_has_each_pair_once_from_each_end(schedule):
    batches = [batch for _, some in blocks(Partition(schedule, 0)) for batch in some]
    samples = np.concatenate([2 * batch.pair + batch.flipped for batch in batches])
    assert (np.sort(samples) == np.arange(schedule.n_samples)).all()
    for batch in batches:
        ends = schedule.source[batch.pair], schedule.target[batch.pair]
        assert (batch.source == np.where(batch.flipped, ends[1], ends[0])).all()
        assert (batch.target == np.where(batch.flipped, ends[0], ends[1])).all()


def test_blocks_that_share_no_part_share_no_node(schedule):
    touched = {}
    for parts, batches in blocks(Partition(schedule, 0)):
        rows = [np.r_[batch.source, batch.target, batch.negatives.ravel()] for batch in batches]
        touched[parts] = set(np.concatenate(rows).tolist()) - {-1}
    assert len(touched) > 10
    for one, nodes in touched.items():
        assert all(set(one) & set(other) or not nodes & touched[other] for other in touched)


def test_negatives_follow_degree_to_the_three_quarters(schedule):
    drawn = np.concatenate(
        [
            b.negatives.ravel()
            for s in range(3)
            for _, some in blocks(Partition(schedule, s))
            for b in some
        ]
    )
    counts = np.bincount(drawn[drawn >= 0], minlength=3000)
    bands = [0, 3, 30, 300, 1000, 2000]
    expected = np.add.reduceat(schedule.degree**0.75, bands)
    got = np.add.reduceat(counts, bands)
    np.testing.assert_allclose(got / got.sum(), expected / expected.sum(), rtol=0.1)
