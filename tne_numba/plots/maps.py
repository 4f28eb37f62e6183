"""Maps of the nodes: at one time, snapshot by snapshot, and with the paths of a few."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tne_numba.base.embedding import EmbeddingModel, Ids
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.changes.dates import snapshot_names
from tne_numba.errors import InputError
from tne_numba.plots.canvas import INK, axes_or_new, heading, needs, new_figure
from tne_numba.plots.colours import colouring
from tne_numba.plots.marks import draw_dots, draw_names, draw_paths
from tne_numba.plots.projection import Projection, fit_projection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAP_SIZE = (8.0, 5.5)
PANELS = 6  # snapshots shown unless some are chosen
THIN = 0.3  # by default, no snapshot is shown with less than this share of the usual active nodes
MOVERS = 3  # nodes followed unless some are chosen
BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1), "borderaxespad": 0.3}


def node_map(
    model: EmbeddingModel,
    labels: Any = None,
    *,
    nodes: Ids = (),
    snapshot: Any = None,
    projection: str = "tsne",
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A dot for each node, near the nodes whose vectors are near its own.

    Args:
        model: A fitted embedding model.
        labels: A Series or dict by id to colour by. By default, the network's communities.
        nodes: Ids to name on the map.
        snapshot: For a snapshot model, a number or date: show the nodes active then.
        projection: "tsne" shows clusters; "pca" keeps large distances.
        legend: Whether to explain the colours.
        ax: Where to draw; by default, a new figure.
    """
    needs(model, EmbeddingModel, "vectors")
    vectors = model.embedding_
    rows, chosen = np.arange(len(vectors)), model.events_.index.rows(nodes)
    when = ""
    if snapshot is not None:
        (a,) = _snapshot_numbers(model, [snapshot])
        (vectors, rows), when = _state(model, a), f", {_period(model, a)}"
        chosen = chosen[vectors[chosen].any(axis=1)]  # the others have yet to appear
    colours, project = colouring(model, labels), _shared_projection(model, projection)
    ax = axes_or_new(ax, MAP_SIZE)
    draw_dots(ax, project, vectors, rows, colours, len(rows))
    draw_names(ax, project(vectors[chosen]), model.nodes_[chosen], colours.rgb[chosen])
    heading(ax, f"{len(rows):,} nodes{when}")
    if legend:
        colours.explain(ax, ax, **BESIDE)
    return ax


def node_paths(
    model: SnapshotModel,
    labels: Any = None,
    *,
    nodes: Ids | None = None,
    projection: str = "tsne",
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The latest map of a snapshot model, with the paths by which `nodes` came to their places.

    By default the first three of `model.moves()` are followed. The rest is as in `node_map`.
    """
    followed = _followed(model, nodes)
    colours, project = colouring(model, labels), _shared_projection(model, projection)
    rows, paths = np.arange(len(model.nodes_)), _paths(model, followed, project, [-1])
    ax = axes_or_new(ax, MAP_SIZE)
    draw_dots(ax, project, model.embedding_, rows, colours, len(rows))
    draw_paths(ax, paths, model.nodes_[followed], colours.rgb[followed])
    heading(ax, f"Paths over {len(model.graphs_):,} snapshots")
    if legend:
        colours.explain(ax, ax, **BESIDE)
    return ax


def snapshot_maps(
    model: SnapshotModel,
    labels: Any = None,
    *,
    nodes: Ids | None = None,
    snapshots: Sequence[Any] | None = None,
    projection: str = "tsne",
    legend: bool = True,
    axes: Any = None,
) -> np.ndarray:
    """A map of the active nodes for each of some snapshots, all in one projection and scale.

    Args:
        model: A fitted snapshot model.
        labels: A Series or dict by id to colour by. By default, the network's communities.
        nodes: Ids whose paths so far are drawn. By default the first three of `moves()`.
        snapshots: Numbers or dates. By default six, or one for each axes, that are not thin.
        projection: "tsne" shows clusters; "pca" keeps large distances.
        legend: Whether to explain the colours.
        axes: One for each snapshot; by default, a new figure.

    Returns:
        The axes, as a flat array.
    """
    numbers = choose_snapshots(model, snapshots, 0 if axes is None else np.size(axes))
    followed = _followed(model, nodes)
    if axes is not None and np.size(axes) != len(numbers):
        raise InputError(f"{len(numbers)} snapshots need as many axes, not {np.size(axes)}")
    colours, project = colouring(model, labels), _shared_projection(model, projection)
    if axes is None:
        axes = add_panels(new_figure(panels_size(len(numbers))), len(numbers))
    axes, paths = np.ravel(axes), _paths(model, followed, project, numbers)
    most = max(len(model.graphs_.active(a)) for a in numbers)
    for ax, a in zip(axes, numbers, strict=True):
        draw_dots(ax, project, *_state(model, a), colours, most * min(len(numbers), 4))
        ax.set_title(_period(model, a), loc="left", fontsize=9.5, color=INK)
    corners = np.concatenate([*paths, *(ax.dataLim.get_points() for ax in axes)])
    for ax, a in zip(axes, numbers, strict=True):
        ax.update_datalim(corners)  # skips what is not finite: unborn nodes, empty snapshots
        ax.autoscale_view()
        draw_paths(ax, paths[:, : a + 1], model.nodes_[followed], colours.rgb[followed])
    if legend:
        colours.explain(axes[0].figure, axes.tolist(), loc="outside right upper")
    return axes


def choose_snapshots(model: Any, chosen: Sequence[Any] | None, most: int = 0) -> list[int]:
    """The chosen snapshots counted from 0, or else some that are evenly spread and not thin.

    By default there are up to `PANELS`. To make up a given `most`, thin ones are taken too.
    """
    if chosen is not None:
        return _snapshot_numbers(model, chosen)
    needs(model, SnapshotModel, "snapshots")
    sizes = np.array([len(model.graphs_.active(a)) for a in range(len(model.graphs_))])
    full = np.flatnonzero(sizes >= THIN * np.average(sizes, weights=sizes))
    if most and len(full) < most:
        return sorted(np.argsort(-sizes, kind="stable")[:most].tolist())
    places = np.linspace(len(full) - 1, 0, min(len(full), most or PANELS))
    return full[places.round().astype(int)[::-1]].tolist()


def panels_size(count: int) -> tuple[float, float]:
    """The inches that `count` maps and their legend need."""
    n_rows, n_columns = _grid(count)
    return 3.4 * n_columns + 1.8, max(2.9 * n_rows, 4.0)


def add_panels(figure: Any, count: int) -> list[Axes]:
    """`count` axes in a grid that is a little wider than high."""
    return [figure.add_subplot(*_grid(count), place + 1) for place in range(count)]


def _grid(count: int) -> tuple[int, int]:
    n_rows = round((count / 1.5) ** 0.5)
    return n_rows, -(-count // n_rows)


def _snapshot_numbers(model: Any, chosen: Sequence[Any]) -> list[int]:
    needs(model, SnapshotModel, "snapshots")
    if not 1 <= len(chosen) <= 48:
        raise InputError(f"choose from 1 to 48 snapshots to show, not {len(chosen)}")
    return [model.snapshot_number(a) for a in chosen]


def _state(model: Any, a: int) -> tuple[np.ndarray, np.ndarray]:
    """All nodes' vectors at snapshot a, and the rows of the active ones."""
    return model.vectors_at(a), model.graphs_.active(a)


def _shared_projection(model: EmbeddingModel, method: str) -> Projection:
    """One projection for all plots of a model.

    For a snapshot model it is fitted to each node's vector at a random active snapshot. So every
    period is represented, and no node's nearest neighbours are its own earlier selves.
    """
    vectors = model.embedding_
    if isinstance(model, SnapshotModel):
        vectors, times_active = vectors.copy(), np.zeros(len(vectors))
        random = np.random.RandomState(0)
        for a in range(len(model.graphs_)):
            rows = model.graphs_.active(a)
            times_active[rows] += 1
            rows = rows[random.random_sample(len(rows)) * times_active[rows] < 1]
            vectors[rows] = model.transform(model.nodes_[rows], snapshot=a)
    return fit_projection(vectors, method)


def _followed(model: SnapshotModel, nodes: Ids | None) -> np.ndarray:
    needs(model, SnapshotModel, "snapshots")
    if nodes is None:
        nodes = model.moves()["node"][:MOVERS]
    return model.events_.index.rows(nodes)


def _paths(
    model: SnapshotModel, rows: np.ndarray, project: Projection, shown: list[int]
) -> np.ndarray:
    """(nodes, snapshots, 2) places, at the `shown` and the default snapshots; else NaN.

    A path through every snapshot would be mostly jitter. It is NaN before a node appears, too.
    """
    paths = np.full((len(rows), len(model.graphs_), 2), np.nan)
    for a in {*shown, *choose_snapshots(model, None)} if len(rows) else ():
        vectors = model.transform(model.nodes_[rows], a)
        paths[:, a] = np.where(vectors.any(axis=1, keepdims=True), project(vectors), np.nan)
    return paths


def _period(model: Any, a: int) -> str:
    return f"{snapshot_names(model.graphs_)[a]} (snapshot {a})"
