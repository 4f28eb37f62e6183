"""One figure with everything that a model has to show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from sklearn.utils.validation import check_is_fitted

from tne_numba.base.embedding import EmbeddingModel, Ids
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.bidne.estimator import BiDNE
from tne_numba.errors import InputError
from tne_numba.mtne.estimator import MTNE
from tne_numba.plots import curves, lives, maps, triads
from tne_numba.plots.canvas import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHART_HEIGHT = 2.8


def overview(
    model: Any,
    labels: Any = None,
    *,
    nodes: Ids | None = None,
    snapshots: Sequence[Any] | None = None,
    projection: str = "tsne",
    figure: Figure | None = None,
) -> Figure:
    """The model's map, or its maps by snapshot, above the charts that apply to it.

    The arguments are those of `node_map` and `snapshot_maps`; `figure` must be empty.
    """
    check_is_fitted(model)
    charts = _charts(model)
    if isinstance(model, SnapshotModel) or snapshots is not None:
        snapshots = maps.choose_snapshots(model, snapshots)
        width, height = maps.panels_size(len(snapshots))
        figure, top = _split(figure, max(width, 4 * len(charts)), height, model, charts)
        axes = maps.add_panels(top, len(snapshots))
        maps.snapshot_maps(
            model, labels, nodes=nodes, snapshots=snapshots, projection=projection, axes=axes
        )
    elif isinstance(model, EmbeddingModel) or labels is not None or nodes is not None:
        width, height = maps.MAP_SIZE
        if isinstance(model, MTNE):
            figure, top = _split(figure, 12.5, 5.2, model, charts)
            ax, beside = top.subplots(1, 2, width_ratios=(1.3, 1))
            triads.triad_weights(model, ax=beside)
        else:
            figure, top = _split(figure, width, height, model, charts)
            ax = top.add_subplot()
        named = () if nodes is None else nodes
        maps.node_map(model, labels, nodes=named, projection=projection, ax=ax)
    elif charts:
        figure = new_figure((5.5 * len(charts), 3.6), figure)
        _draw_charts(figure, model, charts)
    else:
        raise InputError(f"{type(model).__name__} has neither vectors nor a loss curve to plot")
    return figure


def _charts(model: Any) -> list[Callable[..., Any]]:
    several = isinstance(model, SnapshotModel) and len(model.graphs_) > 1
    applies: dict[Callable[..., Any], bool] = {
        lives.half_lives: isinstance(model, MTNE),
        curves.growth: isinstance(model, BiDNE) and len(model.growth_) > 0,
        curves.drift: several,
        curves.loss_curve: curves.has_loss_curve(model),
    }
    return [draw for draw, wanted in applies.items() if wanted]


def _split(
    figure: Figure | None, width: float, height: float, model: Any, charts: list[Callable[..., Any]]
) -> tuple[Figure, Any]:
    """The figure with the charts drawn along its foot, and the part of it that is left."""
    figure = new_figure((width, height + CHART_HEIGHT * bool(charts)), figure)
    if not charts:
        return figure, figure
    rows = figure.add_gridspec(2, 1, height_ratios=(height, CHART_HEIGHT), hspace=0.03)
    top, foot = map(figure.add_subfigure, (rows[0], rows[1]))
    _draw_charts(foot, model, charts)
    return figure, top


def _draw_charts(figure: Any, model: Any, charts: list[Callable[..., Any]]) -> None:
    for place, draw in enumerate(charts, 1):
        draw(model, ax=figure.add_subplot(1, len(charts), place))
