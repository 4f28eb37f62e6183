"""Curves over epochs and over snapshots."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tne_numba.errors import InputError
from tne_numba.plots.canvas import BLUE, ORANGE, add_legend, axes_or_new, chart, needs
from tne_numba.plots.colours import PALETTE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def loss_curve(model: Any, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """The mean loss of a sample in each epoch. To compare fits, give each a `label` on one `ax`."""
    loss = needs(model, "loss_curve_", "loss curve")
    if not len(loss):
        raise InputError(f"{type(model).__name__} has no loss curve to plot")
    ax = axes_or_new(ax)
    colour, name = PALETTE[len(ax.lines) % len(PALETTE)], label or type(model).__name__
    _line(ax, np.arange(1, len(loss) + 1), loss, color=colour, label=name)
    if label or len(ax.lines) > 1:
        _key(ax)
    return chart(ax, "Training loss", "epoch", "mean loss of a sample")


def growth(model: Any, *, ax: Axes | None = None) -> Axes:
    """The new edges of each snapshot, and what Bi-DNE's growth law makes of them."""
    table = needs(model, "growth_", "growth law")
    if table.empty:
        raise InputError("a plot of growth needs at least two snapshots")
    ax = axes_or_new(ax)
    _line(ax, table.index, table["real"], color=BLUE, label="real")
    _line(ax, table.index, table["fitted"], color=ORANGE, linestyle="--", label="fitted")
    ax.set_ylim(0, 1.1 * max(table[["real", "fitted"]].max(axis=None), 1))
    ax.yaxis.set_major_formatter("{x:,.10g}")
    _key(ax)
    return chart(ax, "Growth", "snapshot", "pairs linked for the first time")


def drift(model: Any, *, ax: Axes | None = None) -> Axes:
    """How far the nodes of a snapshot model moved on the way into each snapshot."""
    needs(model, "graphs_", "snapshots")
    table = model.drift()
    if table.empty:
        raise InputError("a plot of drift needs at least two snapshots")
    ax = axes_or_new(ax)
    _line(ax, table.index, table["relative"].where(table["nodes"] > 0), color=BLUE)
    ax.set_ylim(0, 1.1 * table["relative"].max() or 1)
    return chart(ax, "Drift", "snapshot", "mean move / typical distance")


def _line(ax: Axes, steps: Any, values: Any, **style: Any) -> None:
    ax.plot(steps, values, marker="o" if len(steps) <= 40 else "", markersize=3.5, **style)
    ax.locator_params("x", integer=True, min_n_ticks=1)


def _key(ax: Axes) -> None:
    add_legend(ax, list(ax.lines), [str(line.get_label()) for line in ax.lines])
