import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import tne_numba as tne
from tne_numba.gradcheck import mtne as plain
from tne_numba.graph.history import build_history, ticks
from tne_numba.mtne.paths import PathFinder
from tne_numba.mtne.sampling import Samples
from tne_numba.mtne.search import CANDIDATE, SAMPLE, Search
from tne_numba.mtne.triads import X_MIDDLE, Y_MIDDLE


def searched(user, item, time, search):
    """The events, and the paths from each event's two ends to every node, at its time."""
    events = tne.as_events(pd.DataFrame({"source": user, "target": item, "time": time}))
    tick, clock = ticks(events.time)
    source, n = np.concatenate([events.source, events.target]), 2 * len(events)
    candidates = np.tile(np.arange(events.n_nodes, dtype=np.int32), (n, 1))
    candidates[np.arange(n), source] = -1
    flipped = np.arange(n) >= len(events)
    samples = Samples(source, candidates, np.tile(tick, 2), flipped, np.ones(n, np.float32))
    finder = PathFinder(build_history(events, tick), clock.astype(float), search)
    return events, samples, finder(samples).table


@given(st.integers(0, 1000), st.integers(1, 6), st.booleans())
def test_paths_match_the_definition(seed, max_triads, tied):
    random = np.random.default_rng(seed)
    user, item = random.integers(4, size=(2, 14))
    time = random.integers(5, size=14) if tied else np.arange(14)
    count = 100 if tied else max_triads  # ties leave the order open
    events, samples, table = searched(user, item + 10, time, Search(count, 32, 4, False))
    listed = list(zip(events.source, events.target, events.time, strict=True))
    for i, (x, t) in enumerate(zip(samples.source, np.tile(events.time, 2), strict=True)):
        for y in set(range(events.n_nodes)) - {x}:
            mine = table[(table[:, SAMPLE] == i) & (table[:, CANDIDATE] == y)]
            found = sorted(map(tuple, mine[:, [X_MIDDLE, Y_MIDDLE]]))
            assert found == sorted(plain.paths(listed, x, y, t, count))


def test_only_a_hubs_latest_events_are_searched():
    # User 0 meets item 100, and so do users 1 to 9, each of whom has an item of their own.
    others = np.arange(1, 10)
    user, item = np.r_[0, others, others, 0], np.r_[100, 100 + others, [100] * 9, 100]
    events, _, table = searched(user, item, np.arange(20), Search(5, 3, 4, False))
    assert sorted(events.nodes[table[table[:, SAMPLE] == 19, CANDIDATE]]) == [107, 108, 109]


def test_open_only_gives_a_pair_that_has_met_no_paths():
    user, item = [0, 1, 1, 0, 0], [10, 10, 11, 11, 11]
    for open_only, samples in ((False, {3, 4}), (True, {3})):
        table = searched(user, item, range(5), Search(5, 32, 4, open_only))[2]
        assert set(table[:, SAMPLE]) & {3, 4} == samples
