"""Curves over epochs and over snapshots."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.bidne.estimator import BiDNE
from tne_numba.changes.dates import snapshot_names
from tne_numba.errors import InputError
from tne_numba.forecast.estimator import Forecaster
from tne_numba.plots.canvas import BLUE, ORANGE, add_legend, axes_or_new, chart, needs
from tne_numba.plots.colours import PALETTE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def loss_curve(model: Any, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """The mean loss of a sample in each epoch. To compare fits, give each a `label` on one `ax`."""
    check_is_fitted(model)
    if not has_loss_curve(model):
        raise InputError(f"{type(model).__name__} has no loss curve to plot")
    ax, loss = axes_or_new(ax), model.loss_curve_
    colour, name = PALETTE[len(ax.lines) % len(PALETTE)], label or type(model).__name__
    _line(ax, np.arange(1, len(loss) + 1), loss, color=colour, label=name)
    if label or len(ax.lines) > 1:
        _key(ax)
    return chart(ax, "Training loss", "epoch", "mean loss of a sample")


def growth(model: Any, *, ax: Axes | None = None) -> Axes:
    """The new edges of each snapshot, and what Bi-DNE's growth law makes of them."""
    needs(model, BiDNE, "growth law")
    table = model.growth_
    if table.empty:
        raise InputError("a plot of growth needs at least two snapshots")
    ax = axes_or_new(ax)
    _line(ax, table.index, table["real"], color=BLUE, label="real")
    _line(ax, table.index, table["fitted"], color=ORANGE, linestyle="--", label="fitted")
    ax.set_ylim(0, 1.1 * max(table[["real", "fitted"]].max(axis=None), 1))
    ax.yaxis.set_major_formatter("{x:,.10g}")
    _key(ax)
    _time_axis(ax, model)
    return chart(ax, "Growth", "", "pairs linked for the first time")


def drift(model: Any, *, ax: Axes | None = None) -> Axes:
    """How far the nodes moved on the way into each snapshot, and the change points."""
    needs(model, SnapshotModel, "snapshots")
    table = model.drift()
    if table.empty:
        raise InputError("a plot of drift needs at least two snapshots")
    ax = axes_or_new(ax)
    _line(ax, table.index, table["relative"].where(table["nodes"] > 0), color=BLUE)
    ax.set_ylim(0, 1.1 * table["relative"].max() or 1)
    marks = [ax.axvline(a, color=ORANGE, linewidth=1) for a in model.change_points()["snapshot"]]
    if marks:
        add_legend(ax, marks[:1], ["change point"])
    _time_axis(ax, model)
    return chart(ax, "Drift", "", "mean move / typical distance")


def has_loss_curve(model: Any) -> bool:
    """Whether the fitted model was trained in epochs."""
    return isinstance(model, EmbeddingModel | Forecaster) and len(model.loss_curve_) > 0


def _time_axis(ax: Axes, model: SnapshotModel) -> None:
    """Name the snapshots, whose numbers are on the x axis, by their dates."""
    names = snapshot_names(model.graphs_)
    most = 4 if max(map(len, names)) <= 9 else 3
    ticks = np.arange(1, len(names))[:: -(-(len(names) - 1) // most)]
    ax.set_xticks(ticks, names[ticks])


def _line(ax: Axes, steps: Any, values: Any, **style: Any) -> None:
    ax.plot(steps, values, marker="o" if len(steps) <= 40 else "", markersize=3.5, **style)
    ax.locator_params("x", integer=True, min_n_ticks=1)


def _key(ax: Axes) -> None:
    add_legend(ax, list(ax.lines), [str(line.get_label()) for line in ax.lines])
