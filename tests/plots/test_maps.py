import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

import tne_numba as tne
from tne_numba import InputError, plots


def dots(ax):
    """The places and colours of the nodes."""
    return np.asarray(ax.collections[0].get_offsets()), ax.collections[0].get_facecolors()


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def names(ax):
    return {text.get_text(): text.xy for text in ax.texts if text.get_text()}


def colour_around(ax, place):
    places, colours = dots(ax)
    return tuple(np.median(colours[KDTree(places).query(place, 9)[1]], axis=0)[:3])


def test_the_map_groups_the_planted_teams(mtne, planted):
    _, given = plt.subplots()
    assert plots.node_map(mtne, planted.labels, ax=given) is given
    places, colours = dots(given)
    neighbour = KDTree(places).query(places, 2)[1][:, 1]
    assert len(places) == 100 and (colours == colours[neighbour]).all(axis=1).mean() > 0.9
    assert key(given) == [f"team {team} (25)" for team in (1, 2, 3, 4)]


def test_without_labels_communities_give_the_colours(mtne):
    ax = plots.node_map(mtne)
    assert ax.get_legend().get_title().get_text() == "community" and len(key(ax)) == 4
    assert plots.node_map(mtne, legend=False).get_legend() is None
    assert not np.allclose(dots(ax)[0], dots(plots.node_map(mtne, projection="pca"))[0])


def test_many_labels_and_missing_ones_keep_the_legend_short(mtne):
    labels = {node: f"class {i % 30}" for i, node in enumerate(mtne.nodes_[:90])}
    lines = key(plots.node_map(mtne, {**labels, "stranger": "x", mtne.nodes_[-1]: None}))
    assert lines[:16] == [f"class {i} (3)" for i in range(16)]
    assert lines[16:] == ["14 more, pale (42)", "no label (10)"]


def test_quantities_get_a_colour_bar(mtne):
    ax = plots.node_map(mtne, pd.Series(np.linspace(2, 3, 100), mtne.nodes_, name="$age^$"))
    ax.figure.canvas.draw()
    bar = ax.figure.axes[1]
    assert ax.get_legend() is None and (bar.get_ylabel(), bar.get_ylim()) == ("$age^$", (2, 3))


def test_ids_and_labels_show_as_typed(planted, tmp_path):
    typed = {"user001": "$x^$", "user002": "_a", "user003": r"<b>\$&"}
    model = tne.MTNE(n_epochs=1, n_jobs=1).fit(planted.events.to_frame().replace(typed))
    ax = plots.node_map(model, {name: name for name in typed.values()}, nodes=list(typed.values()))
    plots.save(ax.figure, tmp_path / "map.png")
    assert set(names(ax)) == set(typed.values())
    assert {f"{name} (1)" for name in typed.values()} < set(key(ax))
    assert not any(text.get_parse_math() for text in [*ax.texts, *ax.get_legend().get_texts()])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"nobody": 1}, "same ids"),
        ([0] * 100, "Series or dict"),
        (pd.Series([0, 1], ["user001"] * 2), "user001 has more than one label"),
    ],
)
def test_labels_that_do_not_fit_are_refused_before_drawing(mtne, labels, message):
    with pytest.raises(InputError, match=message):
        plots.node_map(mtne, labels)
    assert not plt.get_fignums()


def test_switchers_go_from_their_old_team_to_their_new_one(bidne, planted):
    axes = plots.snapshot_maps(bidne, planted.labels, nodes=planted.switched.index)
    assert len(axes) == 4 and len({(ax.get_xlim(), ax.get_ylim()) for ax in axes}) == 1
    assert axes[0].get_title("left") == "1 Jan 2024 (snapshot 0)"
    for node, new in planted.switched.items():
        for ax, team in ((axes[1], planted.labels[node]), (axes[3], new)):
            handle = axes[0].figure.legends[0].legend_handles[int(team[-1]) - 1]
            assert colour_around(ax, names(ax)[node]) == tuple(handle.get_color())


def test_all_maps_of_a_model_share_one_projection(bidne):
    first, last = plots.snapshot_maps(bidne, nodes="user005", snapshots=[0, -1])
    path = plots.node_paths(bidne, nodes=["user005"]).lines[0].get_xydata()
    assert len(path) == 4
    assert np.allclose(path[[0, -1]], [names(ax)["user005"] for ax in (first, last)])
    assert np.allclose(dots(first)[0], dots(plots.node_map(bidne, snapshot=0))[0])


def test_thin_snapshots_get_no_map_and_a_snapshot_may_be_a_date(planted):
    times = pd.to_datetime(["2023-10-09", "2024-07-09"])
    thin = pd.DataFrame({"source": "user001", "target": "user002", "time": times})
    model = tne.BiDNE("month", n_epochs=2, n_jobs=1).fit(
        pd.concat([planted.events.to_frame(), thin])
    )
    months = [ax.get_title("left")[:8] for ax in plots.snapshot_maps(model)]
    assert months == ["Jan 2024", "Feb 2024", "Mar 2024", "Apr 2024"]
    assert plots.node_map(model, snapshot="2024-07").get_title("left").startswith("2 nodes, Jul")
    ticks = {text.get_text() for text in plots.drift(model).get_xticklabels()}
    assert len(ticks & set(months)) > 0


def test_the_nodes_that_moved_are_followed_by_default(bidne, planted):
    assert set(names(plots.node_paths(bidne))) == set(planted.switched.index)
    assert not names(plots.node_paths(bidne, nodes=[]))


def test_empty_snapshots_and_late_nodes_are_drawn():
    frame = pd.DataFrame({"source": [1, 2, 3], "target": [2, 3, 4], "time": [0, 1, 30]})
    model = tne.BiDNE(snapshots=3, n_jobs=1).fit(frame)
    axes = plots.snapshot_maps(model, nodes=[4], axes=plt.subplots(1, 3)[1])
    axes[0].figure.canvas.draw()
    assert [len(dots(ax)[0]) for ax in axes] == [3, 0, 2]
    assert [list(names(ax)) for ax in axes] == [[], [], ["4"]]


def test_mistakes_are_named(mtne, bidne):
    with pytest.raises(InputError, match="MTNE has no snapshots"):
        plots.snapshot_maps(mtne)
    with pytest.raises(InputError, match="from 0 to 3, not 4"):
        plots.snapshot_maps(bidne, snapshots=[4])
    with pytest.raises(InputError, match="2 snapshots need as many axes, not 3"):
        plots.snapshot_maps(bidne, snapshots=[0, 1], axes=plt.subplots(3)[1])
    with pytest.raises(InputError, match="unknown node 'nobody'"):
        plots.node_paths(bidne, nodes=["nobody"])
