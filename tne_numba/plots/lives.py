"""MTNE's half-lives, with the evidence for them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tne_numba.errors import require
from tne_numba.graph.clock import Clock
from tne_numba.mtne.estimator import MTNE
from tne_numba.plots.canvas import BLUE, INK, ORANGE, add_legend, axes_or_new, chart, needs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_INTERVALS = 300
UNITS = {  # in seconds
    "years": 365.25 * 86_400,
    "days": 86_400,
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
    "nanoseconds": 1e-9,
}


def half_lives(model: Any, *, ax: Axes | None = None) -> Axes:
    """Each node's half-life and its 95% interval, in order, beside the network's half-life."""
    needs(model, MTNE, "half-lives")
    table = model.half_life_table().sort_values("half_life", kind="stable")
    spans = table[["half_life", "low", "high", "network"]]
    (life, low, high, network), unit = _in_readable_unit(spans, model.events_.clock)
    rank, differs = np.arange(1, len(life) + 1), table["differs"].to_numpy()
    some = slice(None, None, len(life) // MOST_INTERVALS + 1)
    ax = axes_or_new(ax, (7.5, 3.6))
    band: dict[str, Any] = {"color": BLUE, "alpha": 0.18, "linewidth": 0, "step": "mid"}
    key = {
        "a node, with its 95% interval": (
            ax.fill_between(rank[some], low[some], high[some], **band),
            *ax.plot(rank, life, color=BLUE),
        ),
        f"network {_rounded(network[0])} {unit}": ax.axhline(network[0], color=INK, linewidth=0.8),
        f"differs from it ({differs.sum():,})": ax.scatter(
            rank[differs], life[differs], 12, ORANGE, linewidths=0, zorder=3
        ),
    }
    add_legend(ax, list(key.values()), list(key), loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_yscale("log")
    ticker = require("matplotlib.ticker", "plot")
    narrow = np.ptp(np.log10(ax.get_ylim())) < 2.5
    ax.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if narrow else (1,)))
    ax.yaxis.set_major_formatter(lambda value, _: _rounded(value))
    ax.yaxis.set_minor_formatter(ticker.NullFormatter())
    ax.locator_params("x", integer=True, nbins=5)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return chart(ax, "How fast nodes forget", "nodes, by half-life", f"half-life in {unit}")


def _in_readable_unit(spans: pd.DataFrame, clock: Clock) -> tuple[np.ndarray, str]:
    """The columns in the largest unit of which the network's half-life is two, and its name."""
    if clock.unit is None:
        return spans.to_numpy().T, "steps" if clock.steps else "units of time"
    ticks = np.maximum(spans / pd.Timedelta(1, "ns"), 1) if clock.dated else spans
    seconds = ticks * (pd.Timedelta(1, clock.unit) / pd.Timedelta(1, "s"))
    usual = seconds["network"].iloc[0]
    name = next((name for name in UNITS if usual >= 2 * UNITS[name]), "nanoseconds")
    return seconds.to_numpy().T / UNITS[name], name


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"
