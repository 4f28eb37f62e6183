"""The report's plots: parameter sweeps, changing edges, loss curves and calibration."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tne_numba.errors import require
from tne_numba.reproduce.report.results import Score

# A line's scores by the parameter's value.
Curve = dict[float, Score]
_COLOURS = ("#0b6e99", "#d9730d", "#3d8b5f", "#a14a94")
_MARKERS = "os^D"
_WIDTH = 10  # inches
_STYLE = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a8f98",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
}


def sweep_plot(panels: dict[str, dict[str, dict[str, Curve]]], score_name: str) -> bytes:
    """`panels[data set][parameter][line]`: a row of axes for each data set, on one scale."""
    n_columns = max(map(len, panels.values()))
    with _canvas(len(panels), n_columns, 3.3 if n_columns < 3 else 2.6, "row") as (grid, png):
        for row, (dataset, parameters) in zip(grid, panels.items(), strict=True):
            row[0].set_ylabel(f"{score_name} on {dataset}, %")
            for axes, (parameter, lines) in zip(row, parameters.items(), strict=True):
                _draw_curves(axes, lines)
                axes.set_xlabel(parameter)
    return png.getvalue()


def change_plot(changes: dict[str, tuple[list[float], ...]]) -> bytes:
    """For each data set, the edges gained above the axis and those lost below it."""
    with _canvas(1, len(changes), 2.8, "none") as (grid, png):
        grid[0, 0].set_ylabel("edges")
        for axes, (dataset, (gained, lost)) in zip(grid[0], changes.items(), strict=True):
            steps = np.arange(1, len(gained) + 1)
            axes.bar(steps, gained, color=_COLOURS[0], label="gained")
            axes.bar(steps, np.negative(lost), color=_COLOURS[1], label="lost")
            axes.set(title=dataset, xlabel="into snapshot")
            axes.locator_params(axis="x", integer=True, nbins=6)
            axes.yaxis.set_major_formatter(lambda count, _: f"{abs(count):,.0f}")
    return png.getvalue()


def loss_plot(curves: dict[str, dict[str, list[float]]]) -> bytes:
    """`curves[method][data set]`: a panel for each method, with a line for each data set."""
    n_columns = 4
    with _canvas(-(-len(curves) // n_columns), n_columns, 2.2, "none") as (grid, png):
        for axes, (method, lines) in zip(grid.flat, curves.items(), strict=False):
            for colour, (dataset, loss) in zip(_COLOURS, lines.items(), strict=False):
                share = np.divide(loss, loss[0]) if loss else []
                axes.plot(np.arange(1, len(loss) + 1), share, color=colour, label=dataset)
            axes.set(title=method, xlabel="epoch")
            axes.locator_params(axis="x", integer=True, nbins=5)
        for axes in grid.flat[len(curves) :]:
            axes.set_axis_off()
        for axes in grid[:, 0]:
            axes.set_ylabel("loss / first epoch's")
    return png.getvalue()


def calibration_plot(panels: dict[str, dict[str, tuple[list[float], ...]]]) -> bytes:
    """`panels[data set][period]` is the predicted and the observed shares, by decile."""
    with _canvas(1, len(panels), 3.2, "none") as (grid, png):
        grid[0, 0].set_ylabel("observed")
        for axes, (title, lines) in zip(grid[0], panels.items(), strict=True):
            for colour, marker, name in zip(_COLOURS, _MARKERS, lines, strict=False):
                axes.plot(*lines[name], color=colour, marker=marker, markersize=4, label=name)
            axes.axline((0, 0), slope=1, color="#8a8f98", linewidth=0.8)
            axes.set(title=title, xlabel="predicted")
    return png.getvalue()


def _draw_curves(axes: Any, lines: dict[str, Curve]) -> None:
    for colour, marker, (name, curve) in zip(_COLOURS, _MARKERS, lines.items(), strict=False):
        mean = 100 * np.array([score.mean for score in curve.values()])
        spread = 100 * np.array([score.std for score in curve.values()])
        axes.errorbar(
            list(curve), mean, spread, color=colour, marker=marker, markersize=4, label=name
        )
    values = sorted({value for curve in lines.values() for value in curve})
    axes.set_xticks(values, [f"{value:g}".replace("0.", ".") for value in values])


@contextmanager
def _canvas(
    n_rows: int, n_columns: int, height: float, share: str
) -> Iterator[tuple[np.ndarray, io.BytesIO]]:
    """A grid of axes, and the buffer that holds it as PNG, with one legend, after the block."""
    with require("matplotlib", "reproduce").rc_context(_STYLE):
        size = (_WIDTH, 0.3 + height * n_rows)
        figure = require("matplotlib.figure", "reproduce").Figure(size, layout="constrained")
        grid, png = figure.subplots(n_rows, n_columns, squeeze=False, sharey=share), io.BytesIO()
        yield grid, png
        found = (axes.get_legend_handles_labels() for axes in grid.flat)
        figure.legend(
            *max(found, key=lambda legend: len(legend[1])), loc="outside upper center", ncols=4
        )
        figure.savefig(png, format="png", dpi=180)
