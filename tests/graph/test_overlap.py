"""A batch counts once, and true repeats stay possible."""

import pandas as pd
import pytest

import tne_numba as tne
from tne_numba.graph.overlap import without_held


def events(*rows, **options):
    columns = ["source", "target", "time", "weight"][: len(rows[0])]
    return tne.as_events(pd.DataFrame(rows, columns=columns), **options)


def added(held, later, overlap="auto"):
    new = without_held(held, held.conform(later), overlap)
    return sorted(map(tuple, new.to_frame().to_numpy()))


LOG = events(("a", "b", 1), ("b", "c", 2), ("c", "a", 3), ("c", "a", 3), ("a", "c", 4))
YEARS = events(("a", "b", 2019), ("a", "b", 2020), ("b", "c", 2020), ("c", "d", 2020))


def test_an_overlapping_export_adds_only_its_new_rows(caplog):
    export = events(("c", "a", 3), ("a", "c", 4), ("a", "c", 4), ("d", "a", 4), ("a", "b", 5))
    assert added(LOG, export) == [("a", "b", 5), ("a", "c", 4), ("d", "a", 4)]
    assert "skipped 2 of the 5" in caplog.text


@pytest.mark.parametrize("held", [LOG, YEARS])
def test_a_retry_adds_nothing(held):
    assert added(held, held) == []


def test_a_late_event_and_other_weights_or_directions_are_new():
    later = events(("b", "a", 1, 1), ("b", "c", 2, 5), ("x", "y", 3, 1))
    assert len(added(events(("a", "b", 1, 1), ("b", "c", 2, 2), ("c", "a", 3, 1)), later)) == 3


def test_an_export_that_gains_weights_still_counts_once():
    assert added(LOG, events(("a", "c", 4, 3), ("a", "b", 5, 2))) == [("a", "b", 5, 2)]


def test_an_undirected_pair_matches_either_way():
    held = events(("a", "b", 1), ("b", "c", 2), directed=False)
    later = events(("c", "b", 2), ("c", "a", 3))
    assert [row[2] for row in added(held, later)] == [3]


def test_what_may_be_a_true_repeat_is_the_users_choice():
    later = events(("a", "b", 2020), ("a", "d", 2020))
    with pytest.raises(tne.InputError, match=r"a to b at 2020.*--overlap keep"):
        added(YEARS, later)
    assert len(added(YEARS, later, "keep")) == 2
    assert added(YEARS, later, "skip") == [("a", "d", 2020)]
    with pytest.raises(tne.InputError, match="overlap must be"):
        added(YEARS, later, "yes")


def test_a_list_of_snapshots_may_overlap_too():
    networkx = pytest.importorskip("networkx")
    graphs = [networkx.gnm_random_graph(12, 20, seed=seed) for seed in range(4)]
    held = tne.as_events(graphs[:3])
    assert added(held, tne.as_events(graphs[2:3])) == []
    both = held.extend(without_held(held, held.conform(tne.as_events(graphs[1:]))))
    assert both.to_frame().equals(held.extend(tne.as_events(graphs[3:])).to_frame())
    assert both.clock.steps == 4
