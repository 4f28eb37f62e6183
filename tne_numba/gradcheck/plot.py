"""Error against step size: a right gradient draws a V, and a wrong one a level line."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tne_numba.errors import require
from tne_numba.gradcheck.case import Case
from tne_numba.gradcheck.numeric import TOLERANCE, relative_error
from tne_numba.plots.canvas import MUTED, add_legend, chart, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STEP_SIZES = np.logspace(-11, -1, 11)
_COLUMNS = 3


def error_curve(case: Case) -> np.ndarray:
    """The worst parameter's relative error at each of `STEP_SIZES`."""
    analytic = case.analytic()
    errors = [
        [relative_error(analytic[name], numeric) for name, numeric in case.numeric(h).items()]
        for h in STEP_SIZES
    ]
    return np.max(errors, axis=1)


def error_figure(models: dict[str, list[Case]]) -> Figure:
    """A panel for each model, with a line for each of its terms."""
    columns = min(len(models), _COLUMNS)
    rows = -(-len(models) // columns)
    blank = require("matplotlib.figure", "plot").Figure()
    figure = new_figure((1.2 + 4.2 * columns, 3.6 * rows), blank)
    for place, (model, cases) in enumerate(models.items(), 1):
        _panel(figure.add_subplot(rows, columns, place), model, cases)
    return figure


def _panel(ax: Axes, model: str, cases: list[Case]) -> None:
    lines = [ax.loglog(STEP_SIZES, error_curve(case), marker=".")[0] for case in cases]
    lines.append(ax.axhline(TOLERANCE, color=MUTED, linestyle=":", linewidth=1))
    ax.set_ylim(1e-13, 1e3)  # an error is at most 2, so the top is left to the legend
    chart(ax, model, "step size h", "relative error")
    names = [*(case.term for case in cases), "tolerance"]
    add_legend(ax, lines, names, loc="upper center", ncols=2)
